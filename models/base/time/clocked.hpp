#pragma once

#include <functional>
#include <utility>

#include "tracefab/base/time/clock.hpp"

namespace tracefab {

/// Logic that the scheduler ticks on the edges of one clock.
///
/// Two rules keep results independent of the pace and of the order of ticks. A tick that was not asked for changes
/// nothing. And what one part does to another at some time shows only from the other's first edge after that time.
class Clocked {
public:
    /// What tick() returns to be left alone until woken.
    static constexpr Cycle asleep = Cycle::never();

    explicit Clocked(ClockDomain& clock);
    virtual ~Clocked();
    Clocked(const Clocked&) = delete;
    Clocked& operator=(const Clocked&) = delete;

    ClockDomain& clock() const { return clock_; }
    Scheduler& scheduler() const { return scheduler_; }
    Time now() const { return scheduler_.now(); }
    Cycle next_cycle() const { return clock_.cycle() + one_cycle; }

    /// As Scheduler::settle(), and quicker within a tick of the same clock.
    void settle() const {
        if (!wheel_.ticking) {
            scheduler_.settle();
        }
    }

    /// Asks for a tick at the first edge after now.
    void wake() {
        if (wheel_.ticking) {
            wheel_.woken |= bit_;
        } else {
            wake_at(Cycle{});
        }
    }
    /// Asks for a tick at a later edge. An earlier tick may supersede the request, and must then return it itself.
    void wake_at(Cycle cycle);

protected:
    /// Does the work of one edge, and returns the next edge that needs a tick.
    virtual Cycle tick(Cycle cycle) = 0;

    /// Takes now a tick that is due on this edge. For two parts on one clock that must act in a fixed order.
    void tick_first() {
        if (wheel_.next_time == now() &&
            ((wheel_.due_at(wheel_.next) & bit_) != 0 || wheel_.first_later == wheel_.next)) {
            scheduler_.tick_out_of_turn(wheel_, std::countr_zero(bit_));
        }
    }

private:
    friend class Scheduler;

    Scheduler& scheduler_;
    ClockDomain& clock_;
    TickWheel& wheel_;
    TickWheel::Parts bit_;
};

/// The part of a component that runs on a second clock.
class ClockedSide final : public Clocked {
public:
    ClockedSide(ClockDomain& clock, std::function<Cycle(Cycle)> on_tick)
        : Clocked(clock), on_tick_(std::move(on_tick)) {}

private:
    Cycle tick(Cycle cycle) override;

    std::function<Cycle(Cycle)> on_tick_;
};

}  // namespace tracefab
