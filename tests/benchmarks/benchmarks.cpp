#include "benchmarks/benchmarks.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "config/json_syntax.hpp"

namespace tracefab::test {
namespace {

double in_seconds(const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

std::vector<int> two_usable_cores() {
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0 || CPU_COUNT(&usable) < 2) {
        throw std::runtime_error("this benchmark needs two cores\n");
    }
    std::vector<int> cores;
    for (int core = 0; cores.size() < 2; ++core) {
        if (CPU_ISSET(core, &usable)) {
            cores.push_back(core);
        }
    }
    return cores;
}

Benchmarks::Benchmarks() {
    measure(tracefab_ + " capture -o sort.tfr -- " + sort_ + " 1000");
}

std::uint64_t Benchmarks::reported(const std::string& group, const std::string& key) const {
    return std::stoull(read_json(folder_ / "out/report.json").find(group)->find(key)->scalar());
}

Cost Benchmarks::measure(const std::string& command) const {
    const std::string line = "cd " + quoted_word(folder_.path()) + " && exec " + command + " >log 2>&1 </dev/null";
    const auto start = std::chrono::steady_clock::now();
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
    return {in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime), static_cast<double>(usage.ru_maxrss) / kibibyte,
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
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

void Benchmarks::show_at_least(const std::string& figure, double value, double least) {
    fmt::print("{:<62}{:>9.3f}      (at least {:.3g}: {})\n", figure, value, least, value >= least ? "met" : "MISSED");
    all_met_ = all_met_ && value >= least;
}

}  // namespace tracefab::test
