// How costs grow with CPUs, tasks and instructions.
#include <fmt/core.h>

#include <stdexcept>

#include "benchmarks/benchmarks.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {

void Benchmarks::idle_cpus() {
    write_file(folder_ / "eight.json", R"({"format": 1, "programs": {"main": [{"pin": [0, 1, 2, 3, 4, 5, 6, 7]},
        {"repeat": 8, "steps": [{"thread": [{"repeat": 20, "steps": [{"compute": 500000}, {"sleep": "1 ms"}]}]}]},
        {"wait": "all"}]}})");
    // The same board, less every CPU from 8 on and its ETM.
    const std::string extra = "(cpu|etm)([89]|[1-9][0-9]+)$";
    shell("cd " + quoted_word(folder_.path()) + " && jq 'del(.components[.components | keys[] | select(test(\"^" +
          extra + "\"))]) | del(.links[] | select(.[0] | test(\"^" + extra + "\")))' " +
          quoted_word(source_dir() / "platforms/many.json") + " >few.json");
    const std::string run =
        tracefab_ + " run -a -e cs_etm//u -m ,16M --set driver.version=6.12 --workload eight.json --platform ";
    std::vector<double> ratios(7);
    for (double& ratio : ratios) {
        ratio = measure(run + "many").cpu_seconds / measure(run + "few.json").cpu_seconds;
    }
    show(fmt::format("128 CPUs over 8, with 8 busy for {} instructions", reported("instructions", "retired")),
         median(ratios), "", 1.2);
}

void Benchmarks::many_tasks() {
    const auto cost = [&](unsigned tasks) {
        write_file(folder_ / "tasks.json", fmt::format(R"({{"format": 1, "programs": {{"main": [
            {{"repeat": {}, "steps": [{{"fork": [{{"compute": 20000}}, {{"sleep": "1 s"}}, {{"compute": 20000}}]}}]}},
            {{"wait": "all"}}]}}}})",
                                                       tasks));
        return measure(tracefab_ + " run --platform percpu -e cs_etm//u --workload tasks.json");
    };
    for (const unsigned tasks : {100U, 1000U}) {
        std::vector<double> times(5);
        std::vector<double> sizes(times.size());
        for (std::size_t round = 0; round < times.size(); ++round) {
            const Cost few = cost(tasks);
            const Cost many = cost(10 * tasks);
            times[round] = many.cpu_seconds / few.cpu_seconds;
            sizes[round] = many.peak_mebibytes / few.peak_mebibytes;
        }
        show(fmt::format("{} tasks over {}: time", 10 * tasks, tasks), median(times), "", 12);
        show(fmt::format("{} tasks over {}: memory", 10 * tasks, tasks), median(sizes), "", 12);
    }
}

void Benchmarks::busy_cpus() {
    const auto instructions_a_second = [&](unsigned cpus) {
        write_file(folder_ / "busy.json", fmt::format(R"({{"format": 1, "programs": {{"main": [
            {{"repeat": {}, "steps": [{{"thread": [{{"compute": {}, "call_depth": 3}}]}}]}}, {{"wait": "all"}}]}}}})",
                                                      cpus, 48'000'000 / cpus));
        generate_recording(folder_ / "busy.json", folder_ / "busy.tfr", std::nullopt);
        const double seconds =
            measure(tracefab_ + " run --platform juno -e cs_etm/@tmc_etr0/u -m ,32M --workload busy.tfr").cpu_seconds;
        if (reported("instructions", "delivered") != reported("instructions", "retired")) {
            throw std::runtime_error("the run lost trace");
        }
        return static_cast<double>(reported("instructions", "retired")) / seconds;
    };
    std::vector<double> ratios(5);
    for (double& ratio : ratios) {
        ratio = instructions_a_second(6) / instructions_a_second(1);
    }
    show_at_least("Instructions a second with six busy CPUs, over one", median(ratios), 0.4);
}

void Benchmarks::memory_against_length() {
    constexpr double buffers = 2 * 4;  // The default ring, and the ETR's buffer of the same size.
    for (const char* rounds : {"1000", "10000"}) {
        const Cost cost = measure(run_ + "-- " + sort_ + " " + rounds);
        show(fmt::format("Memory beyond the trace buffers, {} instructions", reported("instructions", "retired")),
             cost.peak_mebibytes - buffers, "MiB", 200);
    }
    measure(tracefab_ + " capture -o long.tfr -- " + sort_ + " 10000");
    std::vector<double> times(3);
    std::vector<double> sizes(times.size());
    for (std::size_t round = 0; round < times.size(); ++round) {
        const Cost shorter = measure(run_ + "--workload sort.tfr");
        const Cost longer = measure(run_ + "--workload long.tfr");
        times[round] = longer.cpu_seconds / shorter.cpu_seconds;
        sizes[round] = (longer.peak_mebibytes - buffers) / (shorter.peak_mebibytes - buffers);
    }
    show("Ten times the instructions: time", median(times), "", 11);
    show("    memory beyond the buffers", median(sizes), "", 1.05);
}

}  // namespace tracefab::test
