// How costs grow with CPUs, tasks and instructions.
#include <fmt/core.h>

#include <stdexcept>

#include "benchmarks/benchmarks.hpp"

namespace tracefab::test {
namespace {

/// Returns the name of a workload script with these steps.
std::string write_script(const ScratchDir& folder, unsigned size, const std::string& steps) {
    std::string name = fmt::format("script-{}.json", size);
    write_file(folder / name, fmt::format(R"({{"format": 1, "programs": {{"main": [{}]}}}})", steps));
    return name;
}

/// Each eight CPUs have a funnel, an ETF and an ETR.
std::string platform_of_clusters(unsigned cpus) {
    std::string components;
    std::string links;
    for (unsigned cpu = 0; cpu < cpus; ++cpu) {
        components += fmt::format(R"("cpu{0}": {{"type": "cpu", "isa": "aarch64", "clock": "cpu"}},
            "etm{0}": {{"type": "etm4", "base": "0x3{0:03x}0000", "cpu": "cpu{0}", "core": "cortex-a53"}},)",
                                  cpu);
        links += fmt::format(R"(["etm{}", "funnel{}.in{}"],)", cpu, cpu / 8, cpu % 8);
    }
    for (unsigned cluster = 0; cluster < cpus / 8; ++cluster) {
        components +=
            fmt::format(R"("funnel{0}": {{"type": "funnel", "base": "0x2{0:03x}1000", "inputs": 8, "clock": "atb"}},
            "etf{0}": {{"type": "etf", "base": "0x2{0:03x}2000", "size": "64 KiB", "clock": "atb"}},
            "etr{0}": {{"type": "etr", "base": "0x2{0:03x}3000", "clock": "atb"}},)",
                        cluster);
        links += fmt::format(R"(["funnel{0}", "etf{0}"], ["etf{0}", "etr{0}"], ["etr{0}", "memory"],)", cluster);
    }
    links.pop_back();
    return fmt::format(R"({{"format": 1, "name": "clusters", "clocks": {{"cpu": "1000 MHz", "atb": "500 MHz"}},
        "components": {{{} "timestamp": {{"type": "timestamp", "clock": "cpu"}},
            "memory": {{"type": "memory", "base": "0x880000000", "size": "16 GiB", "clock": "atb"}}}},
        "links": [{}]}})",
                       components, links);
}

}  // namespace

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

void Benchmarks::show_growth(const std::string& figure, const std::string& few, const std::string& many,
                             double most_memory) {
    std::vector<double> times(5);
    std::vector<double> sizes(times.size());
    for (std::size_t round = 0; round < times.size(); ++round) {
        const Cost less = measure(few);
        const Cost more = measure(many);
        times[round] = more.cpu_seconds / less.cpu_seconds;
        sizes[round] = more.peak_mebibytes / less.peak_mebibytes;
    }
    show(figure + ": time", median(times), "", 12);
    show(figure + ": memory", median(sizes), "", most_memory);
}

void Benchmarks::many_tasks() {
    const auto run = [&](unsigned tasks) {
        return tracefab_ + " run --platform percpu -e cs_etm//u --workload " +
               write_script(folder_, tasks,
                            fmt::format(R"(
            {{"repeat": {}, "steps": [{{"fork": [{{"compute": 20000}}, {{"sleep": "1 s"}}, {{"compute": 20000}}]}}]}},
            {{"wait": "all"}})",
                                        tasks));
    };
    for (const unsigned tasks : {100U, 1000U}) {
        show_growth(fmt::format("{} tasks over {}", 10 * tasks, tasks), run(tasks), run(10 * tasks), 12);
    }
}

void Benchmarks::many_cpus() {
    const auto run = [&](unsigned cpus) {
        const std::string platform = fmt::format("clusters-{}.json", cpus);
        write_file(folder_ / platform, platform_of_clusters(cpus));
        return tracefab_ + " run -a -e cs_etm//u -m ,256K --set driver.version=6.12 --platform " + platform +
               " --workload " +
               write_script(folder_, cpus,
                            fmt::format(R"(
            {{"repeat": {}, "steps": [{{"thread": [{{"compute": 20000}}, {{"sleep": "1 ms"}}, {{"compute": 20000}}]}}]}},
            {{"wait": "all"}})",
                                        cpus));
    };
    show_growth("640 CPUs over 64, with a thread for each", run(64), run(640), 12);
}

void Benchmarks::many_switches() {
    // Each sleep switches to the other thread or to the idle task, and back.
    const auto run = [&](unsigned sleeps) {
        return tracefab_ + " run --platform juno -e cs_etm/@tmc_etr0/ -m ,1M --workload " +
               write_script(folder_, sleeps,
                            fmt::format(R"({{"pin": [1]}}, {{"repeat": 2, "steps": [{{"thread": [
            {{"repeat": {}, "steps": [{{"compute": 50}}, {{"sleep": "20 us"}}]}}]}}]}}, {{"wait": "all"}})",
                                        sleeps / 2));
    };
    show_growth("100,000 sleeps over 10,000, with the kernel traced", run(10'000), run(100'000), 1.5);
}

void Benchmarks::many_system_calls() {
    const auto run = [&](unsigned calls) {
        return tracefab_ + " run --platform juno -e cs_etm/@tmc_etr0/ -m ,1M --workload " +
               write_script(folder_, calls,
                            fmt::format(R"({{"repeat": {}, "steps": [{{"compute": 50}}, {{"print": "x"}}]}})", calls));
    };
    show_growth("300,000 traced system calls over 30,000", run(30'000), run(300'000), 1.5);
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
    show("    memory beyond the buffers", median(sizes), "", 1.15);
}

}  // namespace tracefab::test
