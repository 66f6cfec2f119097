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

private:
    friend class Clocked;
    friend class Scheduler;

    void reach(Cycle edge, Time until) const {
        cycle_ = edge;
        known_until_ = until;
    }
    void find_cycle() const;
    /// One with room for another part.
    TickWheel& spare_wheel();
    void set_period(std::uint64_t picoseconds, std::uint64_t divisor);

    Scheduler& scheduler_;
    Frequency frequency_;
    Time phase_;
    Time period_;
    std::uint64_t period_fraction_ = 0;       ///< In units of 2^-64 ps.
    std::uint64_t edges_per_picosecond_ = 0;  ///< In units of 2^-64, rounded down.
    mutable Cycle cycle_;
    mutable Time known_until_;
    std::deque<TickWheel> wheels_;
};

}  // namespace tracefab
