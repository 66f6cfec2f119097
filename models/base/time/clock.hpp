#pragma once

#include <cstdint>
#include <deque>

#include "tracefab/base/time/scheduler.hpp"

namespace tracefab {

/// The rising edges of one clock. Edge 0 is reset, and the first tick is at edge 1. An edge's time is derived from
/// its number, so a period that is no whole number of picoseconds does not drift.
class ClockDomain {
public:
    static constexpr Frequency fastest = megahertz(100'000);

    ClockDomain(Scheduler& scheduler, Frequency frequency);
    ClockDomain(Scheduler& scheduler, Time period);
    /// Has the same rising edges as `clock`, without listening to it.
    ClockDomain(Scheduler& scheduler, const sc_core::sc_clock& clock);
    ~ClockDomain();
    ClockDomain(const ClockDomain&) = delete;
    ClockDomain& operator=(const ClockDomain&) = delete;

    Scheduler& scheduler() const { return scheduler_; }
    Frequency frequency() const { return frequency_; }

    Time time_of(Cycle edge) const {
        const auto fraction = static_cast<std::uint64_t>((WideUnsigned{edge.count()} * period_fraction_) >> 64U);
        return phase_ + period_ * edge.count() + Time{fraction};
    }
    /// The last edge at or before `time`.
    Cycle edge_at(Time time) const;
    /// The fewest whole cycles that last `duration` or longer.
    Cycle cycles_in(Time duration) const;

    /// The last edge at or before the model's time.
    Cycle cycle() const {
        if (scheduler_.now() >= known_until_) [[unlikely]] {
            find_cycle();
        }
        return cycle_;
    }

    /// In a tick: the last edge that a part may run ahead to. It is in the past unless the model is calm.
    Cycle calm_edge() const {
        if (scheduler_.calm_until_ != calm_until_) [[unlikely]] {
            find_calm_edge();
        }
        return calm_edge_;
    }

private:
    friend class ClockRatio;
    friend class Clocked;
    friend class Scheduler;

    void reach(Cycle edge, Time until) const {
        cycle_ = edge;
        known_until_ = until;
    }
    void find_cycle() const;
    void find_calm_edge() const;
    /// One with room for another part.
    TickWheel& spare_wheel(Sway sway);
    void set_period(std::uint64_t picoseconds, std::uint64_t divisor);

    Scheduler& scheduler_;
    Frequency frequency_;
    Time phase_;
    std::uint64_t picoseconds_ = 0;  ///< The period is exactly this over the divisor.
    std::uint64_t divisor_ = 1;
    Time period_;
    std::uint64_t period_fraction_ = 0;       ///< In units of 2^-64 ps.
    std::uint64_t edges_per_picosecond_ = 0;  ///< In units of 2^-64, rounded down.
    mutable Cycle cycle_;
    mutable Time known_until_;
    mutable Time calm_until_;
    mutable Cycle calm_edge_;
    std::deque<TickWheel> wheels_;
};

}  // namespace tracefab
