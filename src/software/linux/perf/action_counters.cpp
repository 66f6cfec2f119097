#include "software/linux/perf/action_counters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::os {

ActionCounters::ActionCounters(LinuxMachine& machine, std::span<const AuxAction> actions, Handler handler)
    : machine_(machine), handler_(std::move(handler)) {
    for (const AuxAction& action : actions) {
        counters_.push_back({.action = action});
    }
}

void ActionCounters::start(Processor& cpu) {
    started_ = cpu.now();
    // An event that is scheduled in is no longer throttled.
    for (Counter& counter : counters_) {
        counter.handled = std::min(counter.handled, counted_);
    }
    if (!counters_.empty()) {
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
    const Cycle next = std::ranges::min_element(counters_, {}, &Counter::next_overflow)->next_overflow();
    const ClockDomain& clock = cpu.cpu().clock();
    const Time due = clock.time_of(clock.edge_at(started_) + (next - std::min(next, counted_)));
    machine_.timers.at(due, stops_, [this, &cpu] {
        cpu.post([this, stops = stops_](Processor& there) {
            if (stops == stops_) {
                handle_overflows(there);
            }
        });
    });
}

void ActionCounters::handle_overflows(Processor& cpu) {
    const std::uint64_t stops = stops_;
    const Time began = cpu.now();
    const Cycle at_entry = count(cpu);
    for (const Counter& counter : counters_) {
        if (stops == stops_ && counter.next_overflow() <= at_entry) {
            handler_(cpu, counter.action.pauses);
        }
    }
    const Time length = machine_.os.trap_time + (cpu.now() - began);
    machine_.sample_rate.note_handler(cpu.id(), cpu.now(), length);
    // The PMU is stopped for its own handler.
    counted_ = at_entry;
    started_ = cpu.now();
    for (Counter& counter : counters_) {
        if (counter.next_overflow() <= at_entry) {
            counter.handled = at_entry;
            throttle(counter, cpu, length);
        }
    }
    if (stops == stops_) {
        await_overflow(cpu);
    }
}

void ActionCounters::throttle(Counter& counter, const Processor& cpu, Time handler) {
    const Time stopped = counter.throttle.count(machine_.sample_rate, cpu.now(), handler);
    const Cycle next = counter.next_overflow();
    counter.handled = counter.handled + cpu.cpu().clock().cycles_in(stopped);
    if (counter.next_overflow() != next) {
        machine_.records.warn(
            fmt::format("the event that {} the trace was throttled, as in Linux, so some of its overflows did nothing; "
                        "raise its period",
                        counter.action.pauses ? "pauses" : "resumes"));
    }
}

}  // namespace tracefab::os
