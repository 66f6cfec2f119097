#pragma once

#include <functional>
#include <utility>

#include "tracefab/base/clock.hpp"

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

    /// Asks for a tick at the first edge after now.
    void wake() { scheduler_.book(*this, next_cycle()); }
    /// Asks for a tick at a later edge. An earlier tick may supersede the request, and must then return it itself.
    void wake_at(Cycle cycle) { scheduler_.book(*this, cycle); }

protected:
    /// Does the work of one edge, and returns the next edge that needs a tick.
    virtual Cycle tick(Cycle cycle) = 0;

    /// Takes now a tick that is due on this edge. For two parts on one clock that must act in a fixed order.
    void tick_first() {
        if (due_ == clock_.cycle()) {
            take_due_tick();
        }
    }

private:
    friend class Scheduler;

    void take_due_tick();

    Scheduler& scheduler_;
    ClockDomain& clock_;
    Cycle due_ = asleep;
    Cycle due_after_ = asleep;  ///< A request that came while an earlier tick was booked.
};

/// The part of a component that runs on a second clock.
class ClockedSide final : public Clocked {
public:
    ClockedSide(ClockDomain& clock, std::function<Cycle(Cycle)> on_tick)
        : Clocked(clock), on_tick_(std::move(on_tick)) {}

private:
    Cycle tick(Cycle cycle) override { return on_tick_(cycle); }

    std::function<Cycle(Cycle)> on_tick_;
};

}  // namespace tracefab
