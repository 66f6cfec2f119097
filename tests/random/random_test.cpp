// Seeded runs over every feature, through the whole program.
#include <cstdlib>

#include "random/judgement.hpp"
#include "random/random_run.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

/// A run that fails leaves its files in the build folder, where `tracefab run run.json --verify` repeats it.
void check_runs(unsigned first, unsigned end) {
    for (unsigned seed = first; seed < end; ++seed) {
        const ScratchDir folder;
        std::string faults;
        try {
            faults = faults_of_run(seed, draw_run(seed, folder.path()), folder.path());
        } catch (const std::exception& error) {
            faults = error.what();
        }
        const std::filesystem::path kept = build_dir() / "random-failures" / std::to_string(seed);
        if (!faults.empty()) {
            remove_all(kept);
            create_directories(kept);
            copy(folder.path(), kept, std::filesystem::copy_options::recursive);
            write_file(kept / "faults.txt", faults);
        }
        INFO(kept.string());
        CHECK_THAT(faults, Catch::Equals(""));
    }
}

TEST_CASE("in random runs the report is what the files hold, and they hold only what ran") {
    check_runs(0, 250);
}

TEST_CASE("in more random runs too") {
    check_runs(250, 500);
}

TEST_CASE("and in random runs on Armv9") {
    check_runs(first_armv9_seed, first_armv9_seed + 200);
}

TEST_CASE("and in random runs across gates, changes of frequency, resets, idle states and hotplug") {
    check_runs(first_power_seed, first_power_seed + 200);
}

TEST_CASE("seeds", "[.]") {
    const char* first = std::getenv("FIRST_SEED");
    const char* count = std::getenv("SEEDS");
    REQUIRE((first != nullptr && count != nullptr));
    check_runs(std::stoi(first), std::stoi(first) + std::stoi(count));
}

}  // namespace
}  // namespace tracefab::test
