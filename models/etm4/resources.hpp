#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tracefab/etm4/signals.hpp"

namespace tracefab::etm4 {

/// The resources that have state: counters, the sequencer and the single shot. They need no ticks.
///
/// Time passes in strides, through each of which no signal changes. Once some strides repeat, with at most a counter
/// running down meanwhile, the repeats are jumped. So the cost has a bound that does not depend on the time.
class Resources {
public:
    struct State {
        std::array<std::uint32_t, cntvr.count> counts{};
        std::uint32_t sequencer = 0;
        bool has_shot = false;

        bool operator==(const State&) const = default;
    };

    Resources() = default;
    /// Samples the registers, which give the state during `start`.
    Resources(const RegisterFile& registers, Cycle start);

    Cycle now() const { return now_; }
    const State& state() const { return state_; }
    Signals signals() const;
    /// The signals that can change the state.
    Signals inputs() const;

    /// These signals are active from now on, in place of the last.
    void hold(Signals levels) { levels_ = levels; }
    Signals held() const { return levels_; }
    /// These are active too, in this cycle only.
    void pulse(Signals pulses) { pulses_ |= pulses; }
    void run_to(Cycle cycle);

    /// The first cycle, from `from` and from now on, in which any of the events is true, or else none of them is.
    /// They suppose that no new signal comes.
    Cycle next_true(std::span<const Event> events, Cycle from) const { return next(events, true, from); }
    Cycle next_false(std::span<const Event> events, Cycle from) const { return next(events, false, from); }

private:
    struct Counter {
        Event count;
        Event reload;
        std::uint32_t reload_value = 0;
        bool reloads_itself = false;
        bool is_chained = false;
    };
    class Repeats;

    bool counts(unsigned number, Signals active) const;
    bool reloads(unsigned number, Signals active) const;
    std::uint32_t next_sequencer_state(Signals active) const;
    /// Goes on for as long as the signals stay as they are, but not past `limit`.
    void stride(Signals active, Cycle limit, Repeats& repeats);
    /// Stops early in the first cycle whose signals satisfy `is_wanted`.
    template <class Predicate>
    void run_until(Cycle limit, Predicate&& is_wanted);
    Cycle next(std::span<const Event> events, bool value, Cycle from) const;

    std::array<Counter, cntvr.count> counters_{};
    std::array<Event, seqevr.count> forward_{};
    std::array<Event, seqevr.count> backward_{};
    Event sequencer_reset_;
    Signals shot_sources_ = 0;
    bool shot_rearms_ = false;

    Cycle now_;
    State state_;
    Signals levels_ = 0;
    Signals pulses_ = 0;
};

}  // namespace tracefab::etm4
