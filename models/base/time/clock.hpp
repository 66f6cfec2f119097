#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "tracefab/base/time/scheduler.hpp"

namespace tracefab {

/// The rising edges of one clock. Edge 0 is reset, and the first tick is at edge 1. An edge's time is derived from
/// its number, so a period that is no whole number of picoseconds does not drift.
///
/// A process may change its frequency, or stop it. Its edges keep their count, and those that are past their times.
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

    /// For messages. It may be left empty.
    std::string name;

    Scheduler& scheduler() const { return scheduler_; }
    Frequency frequency() const { return rate_.frequency; }

    /// The cycle that has begun ends at its old length.
    void set_frequency(Frequency frequency);
    /// A gate: the edges that it holds back are not counted, and the first that it lets through is in step with them.
    void stop();
    void start();
    bool is_stopped() const { return reach_ == 0; }
    Time stopped_since() const { return stopped_since_; }

    /// Never for an edge that is to come while the clock is stopped.
    Time time_of(Cycle edge) const {
        const Cycle into = edge - first_;
        if (into.count() >= reach_) [[unlikely]] {
            return time_outside_run(edge);
        }
        return start_ + rate_.length_of(into);
    }
    /// The last edge at or before `time`.
    Cycle edge_at(Time time) const;
    /// At the present frequency.
    Time length_of(Cycle cycles) const { return rate_.length_of(cycles); }
    /// The fewest whole cycles that last `duration` or longer, at the present frequency.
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

    struct Rate {
        Rate(std::uint64_t numerator, std::uint64_t denominator);

        Time length_of(Cycle cycles) const {
            return period * cycles.count() +
                   Time{static_cast<std::uint64_t>((WideUnsigned{cycles.count()} * period_fraction) >> 64U)};
        }
        Cycle whole_cycles_in(Time length) const;

        Time period;
        std::uint64_t period_fraction = 0;       ///< In units of 2^-64 ps.
        std::uint64_t edges_per_picosecond = 0;  ///< In units of 2^-64, rounded down.
        std::uint64_t picoseconds;               ///< The period is exactly this over the divisor.
        std::uint64_t divisor;
        Frequency frequency;
    };
    /// Edges at one rate, up to the first of the next run.
    struct Run {
        Cycle first;
        Time start;
        Rate rate;
    };
    static constexpr std::uint64_t endless = 1ULL << 63U;

    void reach(Cycle edge, Time until) const {
        cycle_ = edge;
        known_until_ = until;
    }
    void find_cycle() const;
    void find_calm_edge() const;
    [[gnu::cold, gnu::pure]] Time time_outside_run(Cycle edge) const;
    [[gnu::cold, gnu::pure]] Cycle edge_before_run(Time time) const;
    /// Has `change` set up a run that begins with the next edge, and tells all who hold the times of later ones.
    template <class Change>
    void begin_run(const Change& change);
    bool has_changed() const { return !earlier_.empty(); }
    /// One with room for another part.
    TickWheel& spare_wheel(Sway sway);

    Scheduler& scheduler_;
    // The present run.
    Cycle first_;
    std::uint64_t reach_ = endless;  ///< How many edges it has.
    Time start_;                     ///< While it is stopped, that of the first edge that was held back.
    Rate rate_;

    mutable Cycle cycle_;
    mutable Time known_until_;
    mutable Time calm_until_;
    mutable Cycle calm_edge_;
    std::deque<TickWheel> wheels_;
    std::vector<Run> earlier_;
    Time stopped_since_;
};

}  // namespace tracefab
