#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "os/machine.hpp"
#include "os/perf/drain_plan.hpp"

namespace tracefab::os {

/// The cycle events in the group of one trace event. They count while it runs, and an overflow interrupts its CPU.
class ActionCounters {
public:
    using Handler = std::function<void(Processor& cpu, bool pause)>;

    ActionCounters(Machine& machine, std::span<const AuxAction> actions, Handler handler)
        : machine_(machine), actions_(actions), handler_(std::move(handler)) {}
    ActionCounters(const ActionCounters&) = delete;
    ActionCounters& operator=(const ActionCounters&) = delete;

    void start(Processor& cpu);
    void stop(const Processor& cpu);

private:
    Cycle count(const Processor& cpu) const;
    void await_overflow(Processor& cpu);
    void handle_overflows(Processor& cpu);

    Machine& machine_;
    std::span<const AuxAction> actions_;
    Handler handler_;
    Cycle counted_;  ///< Before `started_`.
    Time started_;
    Cycle handled_;            ///< The overflows up to this count have had their interrupt.
    std::uint64_t stops_ = 0;  ///< By which an interrupt can tell that it is stale.
};

}  // namespace tracefab::os
