#pragma once

#include <string>
#include <variant>
#include <vector>

#include "catalogue/installation.hpp"
#include "platform/description/description.hpp"
#include "run/run_config.hpp"
#include "software/linux/params.hpp"

namespace tracefab {

using SessionPlan = std::variant<os::PerfPlan, os::SysfsPlan>;

PlatformDescription load_chosen_platform(const RunConfig& config, const Installation& installation);

/// A config, checked against its platform before anything runs or is written.
struct RunPlan {
    RunPlan(const RunConfig& config, const Installation& installation);
    // The session points into the platform.
    RunPlan(const RunPlan&) = delete;
    RunPlan& operator=(const RunPlan&) = delete;

    /// Such as "tmc_etr0", or "8 sinks".
    std::string sink_names() const;
    /// Whether any session does more than sample.
    bool has_trace() const;
    /// Those of the first session; none if it only samples.
    const std::vector<os::Path>& paths() const;
    /// The one from the task's CPU, if that is traced; else the first.
    const os::Path& main_path() const;

    PlatformDescription platform;
    os::DriverParams driver;
    os::OsParams os;
    os::ToolParams tool;
    std::vector<SessionPlan> sessions;  ///< None without the Linux model.
    std::optional<WavePlan> waves;
    std::vector<std::string> warnings;

private:
    void add_session(const SessionRequest& request, const Settings& settings);
    void warn_of_linux_settings(const Settings& settings, const std::string& replacement);
    std::vector<CpuId> watched_cpus() const;
    void place_task(const Settings& settings);
    void check_counting(const RunConfig& config) const;
    void check_etr_buffer(const Settings& settings) const;
    void warn_of_idle_settings(const Settings& settings);
};

}  // namespace tracefab
