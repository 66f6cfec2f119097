#pragma once

#include <functional>
#include <map>
#include <utility>

#include "software/linux/linux_machine.hpp"
#include "software/linux/perf/options/perf_plan.hpp"

namespace tracefab::os {

/// For each sink, a kernel worker that drains it from time to time, on a CPU that is tracing into it.
class PollWorkers {
public:
    PollWorkers(LinuxMachine& machine, const PerfPlan& plan, std::function<bool(CpuId)> is_tracing,
                Processor::Work drain)
        : machine_(machine), plan_(plan), is_tracing_(std::move(is_tracing)), drain_(std::move(drain)) {}

    /// The periods count from now.
    void begin() { began_ = machine_.now(); }
    /// For the next poll, unless one is set. There is none while no CPU is tracing.
    void set_timer();

private:
    void wake();
    void poll(Processor& cpu);

    LinuxMachine& machine_;
    const PerfPlan& plan_;
    std::function<bool(CpuId)> is_tracing_;
    Processor::Work drain_;
    std::map<const ComponentDescription*, Time> rest_until_;  ///< By sink; never while one is at work.
    Time began_;
    bool has_timer_ = false;
};

}  // namespace tracefab::os
