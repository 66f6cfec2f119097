// What ordinary runs cost.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "benchmarks/benchmarks.hpp"

namespace tracefab::test {

void Benchmarks::against_perf() {
    // A shared machine changes speed by the minute, so the commands take turns and each round gives its own ratios.
    std::vector<double> replay(5);
    std::vector<double> captured(replay.size());
    for (std::size_t round = 0; round < replay.size(); ++round) {
        std::filesystem::remove_all(folder_ / "out");
        captured[round] = measure(run_ + "-m ,16M -- " + sort_ + " 1000").cpu_seconds;
        const Cost perf = measure("perf report -i out/perf.data --symfs out/symfs --itrace=i1000i --stdio");
        std::filesystem::remove_all(folder_ / "out");
        replay[round] = measure(run_ + "-m ,16M --workload sort.tfr").cpu_seconds;
        fmt::print("CPU seconds: run {:.2f}, with capture {:.2f}, perf report {:.2f}\n", replay[round], captured[round],
                   perf.cpu_seconds);
        replay[round] /= perf.cpu_seconds;
        captured[round] /= perf.cpu_seconds;
    }
    const std::uint64_t instructions = reported("instructions", "retired");
    if (reported("instructions", "delivered") != instructions) {
        throw std::runtime_error("the run lost trace");
    }
    fmt::print("{} instructions at {:.2f} bits each\n", instructions,
               8.0 * static_cast<double>(reported("bytes", "produced")) / static_cast<double>(instructions));
    show("A whole run of a recording, over perf report decoding it", median(replay), "", 1.0 / 3);
    show_at_least("    that is, its speed over perf's", 1 / median(replay), 8);
    fmt::print("{:<62}{:>9.3f}\n", "The same with capture under QEMU first", median(captured));
}

void Benchmarks::scatter_gather() {
    const std::string run = run_ + "-m ,16M --workload sort.tfr --set driver.etr_buffer=";
    std::vector<double> ratios(7);
    for (double& ratio : ratios) {
        ratio = measure(run + "sg").cpu_seconds / measure(run + "flat").cpu_seconds;
    }
    show("The same run with a scatter-gather buffer, over a flat one", median(ratios), "", 1.1);
}

void Benchmarks::hang() {
    const std::string run = tracefab_ + " run " + quoted_word(source_dir() / "configs/sg-hang.json");
    show("A run that hangs, to its diagnosis", median_seconds(run), "s", 2);
    show("The same with the long workload", median_seconds(run + " --workload sort.tfr"), "s", 2);
}

void Benchmarks::idle_second() {
    // In sysfs mode the fabric stays enabled while the task sleeps.
    const std::string run = tracefab_ + " run --platform juno --sysfs --sink tpiu0 --workload ";
    for (const char* milliseconds : {"1", "2001"}) {
        measure(fmt::format("{} capture -o {}.tfr -- {} {}", tracefab_, milliseconds, quoted_word(workload("sleep")),
                            milliseconds));
    }
    const double extra = median_seconds(run + "2001.tfr") - median_seconds(run + "1.tfr");
    show("One idle simulated second", 1000 * extra / 2, "ms", 10);
}

void Benchmarks::start_up() {
    const std::string demo = tracefab_ + " run --out out " + quoted_word(source_dir() / "configs/demo.json");
    std::vector<double> times(15);
    std::generate(times.begin(), times.end(), [&] { return measure(demo).wall_seconds; });
    show("The demo, from start-up to finished files, by the wall clock", 1000 * median(times), "ms", 100);
}

}  // namespace tracefab::test
