#pragma once

#include <algorithm>
#include <systemc>

#include "tracefab/base/time/clocked.hpp"

namespace tracefab {

/// A level that leads from a component to a CPU, which sees it some cycles after it rises.
class InterruptLine final : private Clocked {
public:
    InterruptLine(ClockDomain& clock, Cycle latency) : Clocked(clock), latency_(std::max(latency, one_cycle)) {}

    /// For the owner, on the present edge.
    void drive(bool level) {
        if (level == (seen_from_ != Cycle::never())) {
            return;
        }
        seen_from_ = level ? clock().cycle() + latency_ : Cycle::never();
        if (level && has_listener_) {
            wake_at(seen_from_);
        }
    }
    /// The owner's word that it will not raise the line within that time of any moment until its next word. Without
    /// it, batches could run on past the handler.
    void give_notice(Cycle time) {
        if (has_listener_) {
            notice_.set(time == Cycle::never() ? Time::never() : clock().length_of(time + latency_ - one_cycle));
        }
    }
    bool has_listener() const { return has_listener_; }

    bool is_pending() const {
        settle();
        return seen_from_ <= clock().cycle();
    }
    /// Whether it is high, though the CPU may have yet to see that.
    bool is_raised() const { return seen_from_ != Cycle::never(); }
    /// Notified each time that it becomes pending. Ask for it before the owner is started.
    const sc_core::sc_event& listen() {
        has_listener_ = true;
        return arrival_;
    }

private:
    Cycle tick(Cycle cycle) override {
        if (cycle == seen_from_) {
            scheduler().notify(arrival_);
        }
        return cycle < seen_from_ ? seen_from_ : asleep;
    }

    Cycle latency_;
    Cycle seen_from_ = Cycle::never();
    bool has_listener_ = false;
    Notice notice_{scheduler()};
    sc_core::sc_event arrival_;
};

}  // namespace tracefab
