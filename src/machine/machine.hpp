#pragma once

#include <deque>
#include <filesystem>
#include <vector>

#include "machine/console.hpp"
#include "machine/kernel_log.hpp"
#include "machine/poller.hpp"
#include "machine/power_schedule.hpp"
#include "machine/processor.hpp"
#include "machine/records/records.hpp"
#include "machine/records/retirement_log.hpp"
#include "machine/table_log.hpp"
#include "machine/timers.hpp"
#include "machine/trace_memory.hpp"
#include "platform/platform.hpp"
#include "workload/image_check.hpp"

namespace tracefab {

struct MachineParams {
    std::uint64_t page_size = 0;
    Time trap_time;
    Time hang_patience;
    std::uint32_t console_baud = 0;
    bool logs_debug = false;
};

/// A platform as any software finds it. Make it during elaboration.
struct Machine {
    Machine(Platform& platform, const PlatformDescription& description, Ledger& ledger,
            const MachineParams& machine_params, const std::filesystem::path& log_file);

    Time now() const { return processors.front().now(); }
    Processor& processor(CpuId id) { return processors.at(raw(id)); }

    /// Logs a message, and waits until the console has sent it.
    void print(Processor& cpu, std::string_view device, std::string_view message);

    /// What a device tree would say.
    const PlatformDescription& firmware;
    MachineParams params;
    std::deque<Processor> processors;
    TraceMemory memory;
    ImageCheck images;  ///< Of what the workload has run so far.
    KernelLog log;
    Console console;
    Records records;
    std::vector<RetirementLog> retirements;  ///< One for each CPU, or none.
    HangWatch hangs;
    Poller poller;
    TableLog tables;
    Timers timers;
    PowerControl& power;
    PowerSchedule schedule;
};

}  // namespace tracefab
