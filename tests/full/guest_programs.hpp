// The programs in guests/, which only the comparisons with a real kernel run.
#pragma once

#include <regex>

#include "end_to_end/tool.hpp"
#include "support/catch.hpp"

namespace tracefab::test {

/// Builds ./bursts and ./undisturbed. Returns the flags that give them to a guest.
inline std::string build_guest_programs(const Workspace& work) {
    const std::string compile = "aarch64-linux-gnu-g++ -std=c++20 -O2 -static " + shipped("tests/full/guests/");
    const CommandResult result = work.shell(compile + "bursts.cpp -o bursts -nostdlib -fno-stack-protector && " +
                                            compile + "undisturbed.cpp -o undisturbed");
    INFO(result.err);
    REQUIRE(result.status == 0);
    return " --file bursts --file undisturbed";
}

/// perf's options for windows of trace. The nth opens after 4n million cycles, and lasts for n times `window`.
inline std::string pausing(const std::string& sink, unsigned window) {
    constexpr unsigned period = 4'000'000;
    return "-e cs_etm/@" + sink +
           ",aux-action=start-paused/u -e cycles/aux-action=resume,period=" + std::to_string(period) +
           "/ -e cycles/aux-action=pause,period=" + std::to_string(period + window) + "/";
}

/// The guest's command for a session of the model.
inline std::string perf_record_on(unsigned cpu, const std::string& options) {
    // QEMU 7.2 interrupts late for all but one of a CPU's counters of cycles. A nanosecond there is an instruction.
    return "taskset " + std::to_string(1U << cpu) + " /work/undisturbed perf record -N -B --no-bpf-event " +
           std::regex_replace(options, std::regex("cycles/"), "task-clock/");
}

}  // namespace tracefab::test
