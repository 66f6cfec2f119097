// libFuzzer's entry points. It leaves the flags with two dashes to us:
//   --target=NAME   what to fuzz; without it, the names are listed
//   --seeds=DIR     write the target's seeds there first
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <span>

#include "fuzz/engine/mutator.hpp"
#include "support/host.hpp"

namespace tracefab::fuzz {
namespace {

Target chosen_target;
std::optional<Mutator> chosen_mutator;

std::string flag_value(std::span<char*> words, std::string_view flag) {
    const auto found = std::ranges::find_if(words, [flag](std::string_view word) { return word.starts_with(flag); });
    return found != words.end() ? *found + flag.size() : "";
}

void choose_target(std::span<char*> words) {
    const std::string name = flag_value(words, "--target=");
    const std::vector<Target> targets = all_targets();
    const auto found = std::ranges::find(targets, name, &Target::name);
    if (found == targets.end()) {
        for (const Target& target : targets) {
            fmt::print("{}\n", target.name);
        }
        std::exit(name.empty() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    chosen_target = *found;
    const Texts seeds = found->seeds();
    chosen_mutator.emplace(found->shape, seeds);
    if (const std::filesystem::path folder = flag_value(words, "--seeds="); !folder.empty()) {
        for (std::size_t index = 0; index < seeds.size(); ++index) {
            test::write_file(folder / fmt::format("seed{}", index), seeds[index]);
        }
    }
}

}  // namespace
}  // namespace tracefab::fuzz

// The libraries link SystemC, which refers to this. The fuzzer has its own main.
extern "C" int sc_main(int /*argc*/, char** /*argv*/) {
    return 1;
}

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    tracefab::fuzz::choose_target({*argv, static_cast<std::size_t>(*argc)});
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    try {
        tracefab::fuzz::chosen_target.attempt({data, size});
    } catch (const tracefab::InputError&) {
    }
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) {
    return tracefab::fuzz::chosen_mutator->changed({data, size}, seed).copy(data, most);
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
