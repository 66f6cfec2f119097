// What ordinary runs cost.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "benchmarks/benchmarks.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {

void Benchmarks::show_speed_over_perf(const std::string& figure, const std::string& run, double least,
                                      std::size_t rounds, const std::string& lossless_run) {
    const auto fresh = [&](const std::string& command) {
        std::filesystem::remove_all(folder_ / "out");
        return measure(command).cpu_seconds;
    };
    // A shared machine changes speed by the minute, so the commands take turns and each round gives its own ratio.
    std::vector<double> ours(rounds);
    std::vector<double> ratios(ours.size());
    for (std::size_t round = 0; round < ours.size(); ++round) {
        ours[round] = fresh(run);
        if (!lossless_run.empty()) {
            fresh(lossless_run);
        }
        if (reported("instructions", "delivered") != reported("instructions", "retired")) {
            throw std::runtime_error("the run lost trace: " + run);
        }
        const Cost perf = measure("perf report -i out/perf.data --symfs out/symfs --itrace=i1000i --stdio");
        ratios[round] = perf.cpu_seconds / ours[round];
    }
    fmt::print("{} instructions and {} bytes in {:.0f} ms\n", reported("instructions", "retired"),
               reported("bytes", "produced"), 1000 * median(ours));
    show_at_least("Speed over perf report's: " + figure, median(ratios), least);
}

void Benchmarks::against_perf() {
    const std::string sort = run_ + "--workload sort.tfr -m ,16M";
    show_speed_over_perf("the sort", sort, 15, 15);

    measure(tracefab_ + " capture -o library.tfr -- " + quoted_word(workload("library")) + " 13200");
    show_speed_over_perf("the library", run_ + "--workload library.tfr -m ,64M", 18);

    write_file(folder_ / "busy.json", R"({"format": 1, "programs": {"main": [
        {"repeat": 6, "steps": [{"thread": [{"compute": 8000000, "call_depth": 3}]}]}, {"wait": "all"}]}})");
    generate_recording(folder_ / "busy.json", folder_ / "busy.tfr", std::nullopt);
    show_speed_over_perf("six busy CPUs",
                         tracefab_ + " run --platform juno -e cs_etm/@tmc_etr0/u -m ,32M --workload busy.tfr", 8);

    show_speed_over_perf("timestamps, SG, interconnect",
                         tracefab_ +
                             " run --platform hikey960 -e cs_etm/@tmc_etr0,timestamp,contextid/u --per-thread -m ,16M"
                             " --set driver.etr_buffer=sg --workload sort.tfr",
                         15);
    show_speed_over_perf("the sort, wrapping", run_ + "--workload sort.tfr -m ,1M", 15, 5, sort);
}

void Benchmarks::scatter_gather() {
    const std::string run = run_ + "-m ,16M --workload sort.tfr --set driver.etr_buffer=";
    std::vector<double> ratios(15);
    for (double& ratio : ratios) {
        ratio = measure(run + "sg").cpu_seconds / measure(run + "flat").cpu_seconds;
    }
    show("The same run with a scatter-gather buffer, over a flat one", median(ratios), "", 1.2);
}

void Benchmarks::armv9() {
    const std::string options = " -e cs_etm//u --per-thread -m ,32M --workload sort.tfr";
    std::vector<double> ratios(15);
    for (double& ratio : ratios) {
        ratio = measure(tracefab_ + " run --platform n2" + options).cpu_seconds /
                measure(run_ + "-m ,32M --workload sort.tfr").cpu_seconds;
    }
    show("The same run on n2, over that on juno", median(ratios), "", 1);
}

void Benchmarks::hang() {
    const std::string run = tracefab_ + " run " + quoted_word(source_dir() / "configs/sg-hang.json");
    show("A run that hangs, to its diagnosis", median_seconds(run), "s", 2);
    show("The same with the long workload", median_seconds(run + " --workload sort.tfr"), "s", 2);
}

void Benchmarks::idle_second() {
    // In sysfs mode the fabric stays enabled while the task sleeps.
    for (const char* milliseconds : {"1", "2001"}) {
        measure(fmt::format("{} capture -o {}.tfr -- {} {}", tracefab_, milliseconds, quoted_word(workload("sleep")),
                            milliseconds));
    }
    const auto show_for = [&](const std::string& figure, const std::string& options, double most) {
        const std::string run = tracefab_ + " run --sysfs " + options + " --workload ";
        const double extra = median_seconds(run + "2001.tfr") - median_seconds(run + "1.tfr");
        show(figure, 1000 * extra / 2, "ms", most);
    };
    show_for("One idle simulated second", "--platform juno --sink tpiu0", 10);
    show_for("    with a million competing bursts",
             "--platform hikey960 --sink tmc_etr0 --set interconnect.traffic_period=1us", 50);
}

void Benchmarks::start_up() {
    const std::string demo = tracefab_ + " run --out out " + quoted_word(source_dir() / "configs/demo.json");
    std::vector<double> times(15);
    std::generate(times.begin(), times.end(), [&] { return measure(demo).wall_seconds; });
    show("The demo, from start-up to finished files, by the wall clock", 1000 * median(times), "ms", 100);
}

}  // namespace tracefab::test
