#pragma once

#include <filesystem>
#include <optional>

#include "report/probes/activity_probe.hpp"
#include "report/probes/register_log.hpp"
#include "report/probes/wave_probe.hpp"
#include "report/run_report.hpp"
#include "run/run_plan.hpp"
#include "software/linux/linux_machine.hpp"

namespace tracefab {

/// The hardware of a run and the instruments on it, whatever software drives them.
class Testbed {
public:
    /// Time ends at 2^64 ps, or 18,446,744 s. This leaves room for the longest sleep, and for a session to end.
    static constexpr Time longest_run = seconds(10'000'000);

    Testbed(const RunConfig& config, const RunPlan& plan, const std::filesystem::path& folder);
    /// Without instruments, and with the kernel's log in `log_file`.
    Testbed(const RunPlan& plan, const SchedulerParams& pace, const std::filesystem::path& log_file);

    /// Simulates until software pauses SystemC, and rethrows whatever software threw.
    void run();
    /// The same, but it stops on reaching that time, before anything has happened at it.
    void run_until(Time time);
    /// Closes the logs, and fills in what the hardware and the instruments know. The outcome becomes a hang if there
    /// was one. Call it once.
    void finish(RunReport& report);

    Scheduler scheduler;
    Ledger ledger;
    Platform platform;
    os::LinuxMachine machine;

private:
    void rethrow_failure() const;
    void read_hardware(RunReport& report) const;
    void read_probes(RunReport& report);
    void await_late_conditions();

    std::optional<RegisterLog> register_log_;
    std::optional<ActivityProbe> activity_;
    std::optional<WaveProbe> waves_;
};

}  // namespace tracefab
