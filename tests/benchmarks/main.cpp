#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "benchmarks/benchmarks.hpp"

// SystemC's library comes with the JSON reader, and refers to sc_main.
extern "C" int sc_main(int argc, char** argv) try {
    using tracefab::test::Benchmarks;
    const std::vector<std::pair<std::string, void (Benchmarks::*)()>> all{
        {"perf", &Benchmarks::against_perf},
        {"scatter-gather", &Benchmarks::scatter_gather},
        {"armv9", &Benchmarks::armv9},
        {"harvest", &Benchmarks::register_harvests},
        {"hang", &Benchmarks::hang},
        {"idle-cpus", &Benchmarks::idle_cpus},
        {"start-up", &Benchmarks::start_up},
        {"tasks", &Benchmarks::many_tasks},
        {"idle-second", &Benchmarks::idle_second},
        {"skip", &Benchmarks::skip},
        {"profile", &Benchmarks::long_profile},
        {"sampling", &Benchmarks::sampling},
        {"capture", &Benchmarks::capture},
        {"import", &Benchmarks::imports},
        {"guest", &Benchmarks::guest},
        {"verdict", &Benchmarks::verdict},
        {"depth", &Benchmarks::depth},
        {"cpus", &Benchmarks::many_cpus},
        {"switches", &Benchmarks::many_switches},
        {"system-calls", &Benchmarks::many_system_calls},
        {"waves", &Benchmarks::waves},
        {"two-cores", &Benchmarks::two_cores},
        {"sweep", &Benchmarks::sweep},
        {"riscv", &Benchmarks::riscv},
        {"twin", &Benchmarks::twin},
        {"memory", &Benchmarks::memory_against_length}};
    Benchmarks benchmarks;
    for (const std::string& chosen : std::vector<std::string>(argv + 1, argv + argc)) {
        if (std::none_of(all.begin(), all.end(), [&](const auto& each) { return each.first == chosen; })) {
            throw std::runtime_error("there is no benchmark " + chosen + "; docs/accuracy.md lists them\n");
        }
    }
    for (const auto& [name, run] : all) {
        if (argc == 1 || std::find(argv + 1, argv + argc, name) != argv + argc) {
            (benchmarks.*run)();
        }
    }
    return benchmarks.all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return EXIT_FAILURE;
}

int main(int argc, char** argv) {
    return sc_main(argc, argv);
}
