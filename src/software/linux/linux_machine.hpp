#pragma once

#include <filesystem>
#include <set>

#include "machine/machine.hpp"
#include "software/linux/kernel_map.hpp"
#include "software/linux/params.hpp"
#include "software/linux/throttle.hpp"

namespace tracefab::os {

/// What all of the Linux model shares.
struct LinuxMachine : Machine {
    LinuxMachine(Platform& platform, const PlatformDescription& description, Ledger& ledger,
                 const DriverParams& driver_params, const OsParams& os_params, const std::filesystem::path& log_file)
        : Machine(platform, description, ledger,
                  {.page_size = os_params.page_size,
                   .trap_time = os_params.trap_time,
                   .hang_patience = os_params.hang_patience,
                   .console_baud = os_params.console_baud,
                   .logs_debug = driver_params.dynamic_debug},
                  log_file),
          driver(driver_params),
          os(os_params) {}

    /// Runs the work on another CPU, or perhaps on this one, and waits for it.
    void cross_call(Processor& cpu, CpuId other, const Processor::Work& work) {
        cpu.call_on(processor(other), os.cross_call_time, work);
    }

    void warn_of_offline(CpuId cpu) {
        records.warn("CPU " + std::to_string(raw(cpu)) +
                     " was offline when a session began, so that does not trace it");
    }

    DriverParams driver;
    OsParams os;
    SampleRateLimit sample_rate{log};
    KernelMap kernel_map{memory, os.page_size};
    std::set<CpuId> offline_cpus;
    bool workload_has_kernel = false;  ///< The files then leave out the stand-in's image, which may lie in its way.
};

}  // namespace tracefab::os
