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

    explicit Clocked(ClockDomain& clock, Sway sway = Sway::Anything);
    virtual ~Clocked();
    Clocked(const Clocked&) = delete;
    Clocked& operator=(const Clocked&) = delete;

    ClockDomain& clock() const { return clock_; }
    Scheduler& scheduler() const { return scheduler_; }
    Sway sway() const { return wheel_.sway; }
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
            wanted_ = {};
            wheel_.woken |= bit_;
        } else {
            wake_at(Cycle{});
        }
    }
    /// Asks for a tick at a later edge. An earlier tick may supersede the request, and must then return it itself.
    void wake_at(Cycle cycle);
    /// The same, for a transfer or for room.
    void wake_by(Cycle cycle) {
        wanted_ = std::min(wanted_, cycle);
        if (cycle >= asked_) {
            return;
        }
        asked_ = std::max(cycle, never_if_all_wakes_count_);
        if (wheel_.ticking && cycle <= wheel_.next + one_cycle) {
            wheel_.woken |= bit_;
        } else {
            wake_at(cycle);
        }
    }
    /// For news that may lead to a request: no batch begins until the part has had time to act on it.
    void stir(Cycle delay = {}) const {
        constexpr Cycle to_act{4};
        scheduler_.stir(clock_.is_stopped() ? Time{} : clock_.time_of(clock_.cycle() + delay + to_act));
    }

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
    friend class Batched;
    friend class Isolation;
    friend class Scheduler;

    /// Gives its ticks, and so all that it is woken for, to another on the same clock; or with null takes them back.
    void hand_ticks_to(Clocked* stand_in);

    Scheduler& scheduler_;
    ClockDomain& clock_;
    TickWheel& wheel_;
    TickWheel::Parts bit_;
    // A Batched part works out its next edge from its state in every tick, so only its earliest wake matters.
    Cycle wanted_;
    Cycle asked_ = asleep;  ///< wake_by() passes on no request from this edge on.
    Cycle never_if_all_wakes_count_ = asleep;
};

/// The part of a component that runs on a second clock.
class ClockedSide final : public Clocked {
public:
    ClockedSide(ClockDomain& clock, std::function<Cycle(Cycle)> on_tick, Sway sway = Sway::Anything)
        : Clocked(clock, sway), on_tick_(std::move(on_tick)) {}

private:
    Cycle tick(Cycle cycle) override;

    std::function<Cycle(Cycle)> on_tick_;
};

}  // namespace tracefab
