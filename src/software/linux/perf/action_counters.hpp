#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "software/linux/linux_machine.hpp"
#include "software/linux/perf/options/drain_plan.hpp"

namespace tracefab::os {

/// The cycle events in the group of one trace event. They count while it runs, and an overflow interrupts its CPU.
/// Overflows that come while one waits are one interrupt, and too many interrupts are throttled.
class ActionCounters {
public:
    using Handler = std::function<void(Processor& cpu, bool pause)>;

    ActionCounters(LinuxMachine& machine, std::span<const AuxAction> actions, Handler handler);
    ActionCounters(const ActionCounters&) = delete;
    ActionCounters& operator=(const ActionCounters&) = delete;

    void start(Processor& cpu);
    void stop(const Processor& cpu);

private:
    struct Counter {
        AuxAction action;
        Cycle handled;  ///< The overflows up to this count have had their interrupt, or will get none.
        Throttle throttle;

        Cycle next_overflow() const {
            return Cycle{round_down(handled.count(), action.period.count())} + action.period;
        }
    };

    Cycle count(const Processor& cpu) const;
    void await_overflow(Processor& cpu);
    void handle_overflows(Processor& cpu);
    void throttle(Counter& counter, const Processor& cpu, Time handler);

    LinuxMachine& machine_;
    std::vector<Counter> counters_;
    Handler handler_;
    Cycle counted_;  ///< Before `started_`.
    Time started_;
    std::uint64_t stops_ = 0;  ///< By which an interrupt can tell that it is stale.
};

}  // namespace tracefab::os
