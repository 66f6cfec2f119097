#include "cli/prepare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "host/child_process.hpp"
#include "text/wording.hpp"

namespace tracefab::cli {
namespace {

bool can_be_found(const QemuWanted& wanted) try {
    find_qemu(wanted);
    return true;
} catch (const InputError&) {
    return false;
}

}  // namespace

void run_preparation(const Arguments& arguments, const std::filesystem::path& script, std::vector<std::string> words) {
    const std::optional<Json> mirror = arguments.value("mirror");
    if (mirror && mirror->string().empty()) {
        throw mirror->error("the URL is empty");
    }
    words.insert(words.begin(), {script.string(), mirror ? mirror->string() : ""});
    std::cout.flush();
    // After Ctrl-C, the script still has to clear up.
    const auto ending = ChildProcess([&words] { return execute(words); }, {.outlives_parent = true}).wait();
    if (!ending.is_success()) {
        std::exit(ending.by_signal ? shell_signal_base + ending.number : raw(ExitStatus::BadInput));
    }
}

void prepare_qemu(const Arguments& arguments, std::string_view package, std::span<const QemuWanted> wanted) {
    if (arguments.command() || !arguments.operands().empty()) {
        throw InputError("--prepare", "it only fetches; run the program with a second command");
    }
    if (!std::ranges::all_of(wanted, can_be_found)) {
        std::vector<std::string> words{prepared_qemu_folder(package), std::string(package)};
        for (const QemuWanted& each : wanted) {
            words.push_back(each.names.front());
        }
        run_preparation(arguments, this_program().prepare_qemu(), words);
    }
    for (const QemuWanted& each : wanted) {
        const Qemu qemu = find_qemu(each);
        std::cout << fmt::format("{} is ready: {}\n", qemu.name(), printable(qemu.program.string()));
    }
}

}  // namespace tracefab::cli
