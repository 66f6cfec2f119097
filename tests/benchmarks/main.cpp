// Speed and memory, each measured within one run of this program. docs/performance.md has the method.
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "benchmarks/skip_cost.hpp"
#include "config/json_syntax.hpp"
#include "decode/decode.hpp"
#include "support/host.hpp"
#include "support/qemu_log.hpp"
#include "tracefab/formats/types.hpp"
#include "workload/generate.hpp"

namespace tracefab::test {
namespace {

struct Cost {
    double cpu_seconds = 0;  ///< User and system, children included.
    double peak_mebibytes = 0;
};

double in_seconds(const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

class Benchmarks {
public:
    Benchmarks() { measure(tracefab_ + " capture -o sort.tfr -- " + sort_ + " 1000"); }

    void against_perf();
    void idle_second();
    void memory_against_length();
    void scatter_gather();
    void hang();
    void idle_cpus();
    void riscv();
    void many_tasks();
    void skip();
    void long_profile();
    void sampling();
    void guest();
    void depth();

    bool all_met() const { return all_met_; }

private:
    Cost measure(const std::string& command) const;
    double median_seconds(const std::string& command) const;
    std::uint64_t reported(const std::string& group, const std::string& key) const {
        return std::stoull(read_json(folder_ / "out/report.json").find(group)->find(key)->scalar());
    }
    void show(const std::string& figure, double value, const std::string& unit, double most);

    ScratchDir folder_;
    std::string tracefab_ = quoted_word(build_dir() / "bin/tracefab");
    std::string run_ = tracefab_ + " run --platform juno -e cs_etm/@tmc_etr0/u --per-thread ";
    std::string sort_ = quoted_word(workload("sort"));
    bool all_met_ = true;
};

Cost Benchmarks::measure(const std::string& command) const {
    const std::string line = "cd " + quoted_word(folder_.path()) + " && exec " + command + " >log 2>&1 </dev/null";
    const pid_t child = fork();
    if (child == 0) {
        execlp("sh", "sh", "-c", line.c_str(), nullptr);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    rusage usage{};
    if (wait4(child, &status, 0, &usage) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != 0) {
        throw std::runtime_error(command + " failed: " + read_file(folder_ / "log"));
    }
    return {in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime), static_cast<double>(usage.ru_maxrss) / kibibyte};
}

double Benchmarks::median_seconds(const std::string& command) const {
    std::vector<double> costs(15);
    std::generate(costs.begin(), costs.end(), [&] { return measure(command).cpu_seconds; });
    return median(costs);
}

void Benchmarks::show(const std::string& figure, double value, const std::string& unit, double most) {
    fmt::print("{:<62}{:>9.3f} {:<4} (at most {:.3g}: {})\n", figure, value, unit, most,
               value <= most ? "met" : "MISSED");
    all_met_ = all_met_ && value <= most;
}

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

/// CPU seconds for each instruction, with nothing printed.
double decoding_time(const std::filesystem::path& folder) {
    struct Counter final : decode::TraceVisitor {
        void instructions(const decode::InstructionRange& range) override { total += range.count; }
        std::uint64_t total = 0;
    } counter;
    const std::clock_t start = std::clock();
    decode::decode_folder(folder, counter);
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(counter.total);
}

void Benchmarks::riscv() {
    struct PerInstruction {
        double simulation = 0;
        double decoding = 0;
        double bytes = 0;
    };
    measure(tracefab_ + " capture -o rv64.tfr -- " + quoted_word(workload("rv64/sort")) + " 1000");
    const auto per_instruction = [&](const std::string& command) {
        std::filesystem::remove_all(folder_ / "out");
        const double seconds = measure(command + " -m ,64M").cpu_seconds;
        if (reported("instructions", "delivered") != reported("instructions", "retired")) {
            throw std::runtime_error("the run lost trace: " + command);
        }
        const auto instructions = static_cast<double>(reported("instructions", "retired"));
        return PerInstruction{seconds / instructions, decoding_time(folder_ / "out"),
                              static_cast<double>(reported("bytes", "produced")) / instructions};
    };
    // The same branches in both instruction sets.
    for (const std::string isa : {"aarch64", "rv64"}) {
        write_file(folder_ / "script.json",
                   R"({"format": 1, "isa": ")" + isa +
                       R"(", "programs": {"main": [{"compute": 40000000, "call_depth": 3}]}})");
        generate_recording(folder_ / "script.json", folder_ / ("script-" + isa + ".tfr"), std::nullopt);
    }
    for (const auto& [name, for_arm, for_riscv] :
         {std::tuple("script", "script-aarch64.tfr", "script-rv64.tfr"), std::tuple("sort", "sort.tfr", "rv64.tfr")}) {
        for (const char* format : {"ntrace", "etrace"}) {
            std::vector<double> simulation(3);
            std::vector<double> decoding(simulation.size());
            double density = 0;
            for (std::size_t round = 0; round < simulation.size(); ++round) {
                const PerInstruction arm = per_instruction(run_ + "--workload " + for_arm);
                const PerInstruction riscv = per_instruction(
                    fmt::format("{} run --platform k3 -e rvtrace/@tmc_etr0,format={}/u --per-thread --workload {}",
                                tracefab_, format, for_riscv));
                simulation[round] = riscv.simulation / arm.simulation;
                decoding[round] = riscv.decoding / arm.decoding;
                density = riscv.bytes / arm.bytes;
            }
            show(fmt::format("{}: {} over ETMv4, with {:.2f} times the bytes", name, format, density),
                 median(simulation), "", 1.25);
            show("    and its decoding over OpenCSD's", median(decoding), "", 1.0 / 3);
        }
    }
}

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

void Benchmarks::skip() {
    generate_recording(source_dir() / "traces/profile.json", folder_ / "profile.tfr", std::nullopt);
    SkipCost cost(folder_ / "profile.tfr");
    std::vector<double> ratios(7);
    for (double& ratio : ratios) {
        ratio = cost.seconds_to_skip(Cycle{3'000'000}) / cost.seconds_to_skip(Cycle{30'000});
    }
    show("A skip of 3,000,000 instructions over one of 30,000", median(ratios), "", 1.5);
    fmt::print("{:<62}{:>9.3f} us\n", "One such skip", 1e6 * cost.seconds_to_skip(Cycle{3'000'000}));
}

void Benchmarks::long_profile() {
    constexpr double simulated_seconds = 240;
    const Cost cost = measure(tracefab_ + " run " + quoted_word(source_dir() / "configs/snapshot-growth.json"));
    std::uintmax_t left_behind = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_ / "out")) {
        left_behind += entry.is_regular_file() ? entry.file_size() : 0;
    }
    show("Four minutes of snapshots: host time over simulated time", cost.cpu_seconds / simulated_seconds, "", 0.25);
    show("    its memory", cost.peak_mebibytes, "MiB", 300);
    show("    its files", static_cast<double>(left_behind) / mebibyte, "MiB", 10);
}

void Benchmarks::sampling() {
    const std::string workload = " -m ,16M --workload sort.tfr";
    const std::string samples = " -e cycles -F 4000 -g";
    std::vector<double> beside(7);
    std::vector<double> alone(beside.size());
    for (std::size_t round = 0; round < beside.size(); ++round) {
        const double traced = measure(run_ + workload).cpu_seconds;
        beside[round] = measure(run_ + samples + workload).cpu_seconds / traced;
        alone[round] = measure(tracefab_ + " run --platform juno" + samples + workload).cpu_seconds / traced;
    }
    show("A traced run with call chains at 4 kHz, over one without", median(beside), "", 2);
    show("    the call chains alone, over the same", median(alone), "", 1);

    // The CPU skips nearly all of such a run, so replaying its stacks must too.
    const std::string strobed = tracefab_ +
                                " run --platform juno --per-thread -e cs_etm/@tmc_etr0,autofdo,preset=9/u --for 10s" +
                                " --workload " + quoted_word(source_dir() / "traces/profile.json");
    std::vector<double> ratios(3);
    for (double& ratio : ratios) {
        ratio = measure(strobed + samples).cpu_seconds / measure(strobed).cpu_seconds;
    }
    show("Ten strobed seconds with those call chains, over none", median(ratios), "", 8);
}

void Benchmarks::depth() {
    const auto seconds = [&](unsigned calls) {
        measure(fmt::format("{}-m ,16M -- {} recurse {}", run_, quoted_word(workload("scenes_static")), calls));
        return median_seconds(tracefab_ + " decode out --folded");
    };
    const double shallow = seconds(10'000);
    const double deep = seconds(100'000);
    show("Folded stacks of recursion 100,000 deep, over 10,000 deep", deep / shallow, "", 12);
    fmt::print("{:<62}{:>9.3f} s\n", "The deeper one", deep);
}

void Benchmarks::guest() {
    measure(tracefab_ + " linux --prepare");
    // The same guest in a QEMU that has no plugin. Its drivers find registers that never change.
    std::filesystem::create_directory(folder_ / "bare");
    write_file(folder_ / "bare/qemu-system-aarch64", R"(#!/bin/bash
        for word; do [[ $word == -plugin || $word == file=*lifeline=* ]] || kept+=("$word"); done
        PATH=${PATH#*:} exec qemu-system-aarch64 "${kept[@]}")");
    shell("chmod +x " + quoted_word(folder_ / "bare/qemu-system-aarch64"));
    const std::string boot = tracefab_ + " linux --platform juno --file " + sort_ + " -- ";
    const std::string program = "./sort 1160";
    std::vector<double> over_untraced(3);
    std::vector<double> over_bare(over_untraced.size());
    for (std::size_t round = 0; round < over_untraced.size(); ++round) {
        const double untraced = measure(boot + program).cpu_seconds;
        const double bare = measure("env PATH=\"$PWD/bare:$PATH\" " + boot + program).cpu_seconds;
        const double traced =
            measure(boot + "perf record -e cs_etm/@tmc_etr0/u --per-thread -m,32M " + program).cpu_seconds;
        fmt::print("CPU seconds: traced {:.1f}, untraced {:.1f}, without the plugin {:.1f}\n", traced, untraced, bare);
        over_untraced[round] = traced / untraced;
        over_bare[round] = traced / bare;
    }
    if (reported("instructions", "dropped") != 0 ||
        std::filesystem::file_size(folder_ / "out/perf.data") < reported("bytes", "produced")) {
        throw std::runtime_error("the guest lost trace");
    }
    show(fmt::format("A guest that records {} instructions, over one untraced", reported("instructions", "traced")),
         median(over_untraced), "", 3);
    show("    over the same in QEMU alone", median(over_bare), "", 3);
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

void Benchmarks::memory_against_length() {
    constexpr double buffers = 2 * 4;  // The default ring, and the ETR's buffer of the same size.
    for (const char* rounds : {"1000", "10000"}) {
        const Cost cost = measure(run_ + "-- " + sort_ + " " + rounds);
        show(fmt::format("Memory beyond the trace buffers, {} instructions", reported("instructions", "retired")),
             cost.peak_mebibytes - buffers, "MiB", 200);
    }
}

}  // namespace
}  // namespace tracefab::test

// SystemC's library comes with the JSON reader, and refers to sc_main.
extern "C" int sc_main(int argc, char** argv) try {
    using tracefab::test::Benchmarks;
    const std::vector<std::pair<std::string, void (Benchmarks::*)()>> all{
        {"perf", &Benchmarks::against_perf},
        {"scatter-gather", &Benchmarks::scatter_gather},
        {"hang", &Benchmarks::hang},
        {"idle-cpus", &Benchmarks::idle_cpus},
        {"tasks", &Benchmarks::many_tasks},
        {"idle-second", &Benchmarks::idle_second},
        {"skip", &Benchmarks::skip},
        {"profile", &Benchmarks::long_profile},
        {"sampling", &Benchmarks::sampling},
        {"guest", &Benchmarks::guest},
        {"depth", &Benchmarks::depth},
        {"riscv", &Benchmarks::riscv},
        {"memory", &Benchmarks::memory_against_length}};
    Benchmarks benchmarks;
    for (const std::string& chosen : std::vector<std::string>(argv + 1, argv + argc)) {
        if (std::none_of(all.begin(), all.end(), [&](const auto& each) { return each.first == chosen; })) {
            throw std::runtime_error("there is no benchmark " + chosen + "; docs/performance.md lists them\n");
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
