#include "os/perf/action_counters.hpp"

#include <algorithm>

namespace tracefab::os {

void ActionCounters::start(Processor& cpu) {
    started_ = cpu.now();
    if (!actions_.empty()) {
        await_overflow(cpu);
    }
}

void ActionCounters::stop(const Processor& cpu) {
    counted_ = count(cpu);
    ++stops_;
}

Cycle ActionCounters::count(const Processor& cpu) const {
    const ClockDomain& clock = cpu.cpu().clock();
    return counted_ + (clock.edge_at(cpu.now()) - clock.edge_at(started_));
}

void ActionCounters::await_overflow(Processor& cpu) {
    Cycle next = Cycle::never();
    for (const AuxAction& action : actions_) {
        next = std::min(next, Cycle{round_down(handled_.count(), action.period.count())} + action.period);
    }
    const ClockDomain& clock = cpu.cpu().clock();
    const Time due = clock.time_of(clock.edge_at(started_) + (next - std::min(next, counted_)));
    machine_.timers.at(due, [this, &cpu, stops = stops_] {
        if (stops == stops_) {
            cpu.post([this, stops](Processor& there) {
                if (stops == stops_) {
                    handle_overflows(there);
                }
            });
        }
    });
}

void ActionCounters::handle_overflows(Processor& cpu) {
    const std::uint64_t stops = stops_;
    const Cycle now = count(cpu);
    for (const AuxAction& action : actions_) {
        if (stops == stops_ && round_down(now.count(), action.period.count()) > handled_.count()) {
            handler_(cpu, action.pauses);
        }
    }
    // What overflows during the handler is dropped, as when perf throttles; else the task might never run.
    handled_ = stops == stops_ ? count(cpu) : counted_;
    if (stops == stops_) {
        await_overflow(cpu);
    }
}

}  // namespace tracefab::os
