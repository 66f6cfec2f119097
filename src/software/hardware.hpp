#pragma once

#include <filesystem>

#include "software/linux/linux_machine.hpp"

namespace tracefab {

/// A platform that has been built. The parameters of the Linux model shape its machine, whatever runs on that.
struct Hardware {
    /// Time ends at 2^64 ps, or 18,446,744 s. This leaves room for the longest sleep, and for a session to end.
    static constexpr Time longest_run = seconds(10'000'000);

    Hardware(const PlatformDescription& description, const os::DriverParams& driver, const os::OsParams& kernel,
             const SchedulerParams& pace, const std::filesystem::path& log_file);

    /// Simulates until software pauses SystemC, and rethrows whatever software threw.
    void run();
    /// The same, but it stops on reaching that time, before anything has happened at it.
    void run_until(Time time);

    Scheduler scheduler;
    Ledger ledger;
    Platform platform;
    os::LinuxMachine machine;

private:
    void rethrow_failure() const;
};

}  // namespace tracefab
