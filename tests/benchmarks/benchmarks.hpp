// Speed and memory, each measured within one run of this program. docs/accuracy.md has the method.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/host.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {

struct Cost {
    double cpu_seconds = 0;  ///< User and system, children included.
    double peak_mebibytes = 0;
    double wall_seconds = 0;
};

double median(std::vector<double> values);
/// Throws if there are not that many.
std::vector<int> two_usable_cores();

class Benchmarks {
public:
    Benchmarks();

    void against_perf();
    void idle_second();
    void memory_against_length();
    void start_up();
    void scatter_gather();
    void armv9();
    void register_harvests();
    void hang();
    void idle_cpus();
    void riscv();
    void many_tasks();
    void many_cpus();
    void many_switches();
    void many_system_calls();
    void waves();
    void two_cores();
    void skip();
    void long_profile();
    void sampling();
    void capture();
    void imports();
    void guest();
    void verdict();
    void depth();
    void sweep();
    void twin();

    bool all_met() const { return all_met_; }

private:
    Cost measure(const std::string& command) const;
    double median_seconds(const std::string& command) const;
    std::uint64_t reported(const std::string& group, const std::string& key) const;
    /// Where `run` loses trace, perf decodes that of `lossless_run`, which makes as much.
    void show_speed_over_perf(const std::string& figure, const std::string& run, double least, std::size_t rounds = 5,
                              const std::string& lossless_run = {});
    /// Shows how time and memory grow from one command to one with ten times the work.
    void show_growth(const std::string& figure, const std::string& few, const std::string& many, double most_memory);
    void show(const std::string& figure, double value, const std::string& unit, double most);
    void show_at_least(const std::string& figure, double value, double least);

    ScratchDir folder_;
    std::string tracefab_ = quoted_word(build_dir() / "bin/tracefab");
    std::string run_ = tracefab_ + " run --platform juno -e cs_etm/@tmc_etr0/u --per-thread ";
    std::string sort_ = quoted_word(workload("sort"));
    bool all_met_ = true;
};

}  // namespace tracefab::test
