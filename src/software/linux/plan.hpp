#pragma once

#include <string>
#include <variant>
#include <vector>

#include "software/linux/params.hpp"
#include "software/linux/perf/options/perf_plan.hpp"
#include "software/linux/sysfs_session.hpp"

namespace tracefab::os {

using SessionRequest = std::variant<PerfRequest, SysfsRequest>;
using SessionPlan = std::variant<PerfPlan, SysfsPlan>;

/// What the Linux model is to do, checked against its platform. The steps that make it throw InputError.
struct Plan {
    struct Length {
        std::size_t jobs = 1;          ///< Runs of the workload, one after another.
        std::optional<Time> duration;  ///< Of each, if the workload is to start over.
        std::optional<Time> limit;
    };

    void apply(const Settings& settings);
    /// Throws InputError if the cores cannot run a kernel where the settings put it.
    void check_kernel_level(const Settings& settings) const;
    /// In place of the two below, where other software runs.
    void warn_of_replacement(const Settings& settings, std::string_view replacement);
    void add_session(const SessionRequest& request, const Settings& settings);
    void complete(const Settings& settings, const Length& wanted, bool verifies);

    /// Such as "tmc_etr0", or "8 sinks".
    std::string sink_names() const;
    /// Whether any session does more than sample.
    bool has_trace() const;
    /// Those of the first session; none if it only samples, or has only the STM.
    const std::vector<Path>& paths() const;
    /// The one from the task's CPU, if that is traced; else the first.
    const Path& main_path() const { return path_or_first(paths(), os.cpu); }

    const PlatformDescription& platform;
    DriverParams driver;
    OsParams os;
    ToolParams tool;
    std::vector<SessionPlan> sessions;
    Length length;
    std::vector<std::string> warnings;

private:
    bool any_perf(bool (*test)(const PerfPlan&)) const;
    void place_task(const Settings& settings);
    void check_verifiable() const;
    void check_etr_buffer(const Settings& settings) const;
    void warn_of_idle_settings(const Settings& settings);
    void warn_of_idle_stall();
};

}  // namespace tracefab::os
