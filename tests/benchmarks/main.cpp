// Speed and memory, each measured within one run of this program. docs/performance.md has the method.
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "config/json_syntax.hpp"
#include "support/host.hpp"
#include "support/qemu_log.hpp"
#include "tracefab/formats/types.hpp"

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
    void against_perf();
    void idle_second();
    void memory_against_length();
    void scatter_gather();
    void hang();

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
    measure(tracefab_ + " capture -o sort.tfr -- " + sort_ + " 1000");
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
extern "C" int sc_main(int /*argc*/, char** /*argv*/) try {
    tracefab::test::Benchmarks benchmarks;
    benchmarks.against_perf();
    benchmarks.scatter_gather();
    benchmarks.hang();
    benchmarks.idle_second();
    benchmarks.memory_against_length();
    return benchmarks.all_met() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return EXIT_FAILURE;
}

int main(int argc, char** argv) {
    return sc_main(argc, argv);
}
