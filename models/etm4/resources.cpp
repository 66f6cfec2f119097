#include "tracefab/etm4/resources.hpp"

#include <algorithm>
#include <utility>

namespace tracefab::etm4 {

/// Finds loops by Brent's method: each state is compared with a mark, which moves up after 1, 2, 4... states.
/// Each level looks at the states that the jumps of the level below arrive at, and so finds loops of loops.
class Resources::Repeats {
public:
    Repeats(const State& state, Cycle now) { marks_.fill({state, now}); }

    /// The counter was at zero, or reloaded, in the cycle before `end`. Until then it has not just run down.
    void note_turn(unsigned counter, Cycle end) { turned_by_[counter] = end; }

    void jump(State& state, Cycle& now, Cycle limit) {
        std::size_t level = 0;
        for (; level < marks_.size() && repeat(marks_[level], state, now, limit); ++level) {
        }
        std::fill_n(marks_.begin(), level, Mark{state, now});
        if (level < marks_.size() && ++marks_[level].age == marks_[level].lifetime) {
            marks_[level] = {state, now, 2 * marks_[level].lifetime};
        }
    }

private:
    struct Mark {
        State state;
        Cycle cycle;
        std::uint64_t lifetime = 1;
        std::uint64_t age = 0;
    };

    /// Does again what was done since the mark, as often as that goes the same way. False if that is never.
    bool repeat(const Mark& mark, State& state, Cycle& now, Cycle limit) {
        if (state.sequencer != mark.state.sequencer || state.has_shot != mark.state.has_shot) {
            return false;
        }
        std::uint64_t times = UINT64_MAX;
        for (unsigned counter = 0; counter < cntvr.count; ++counter) {
            const std::uint32_t count = state.counts[counter];
            if (const std::uint32_t before = mark.state.counts[counter]; count != before) {
                if (turned_by_[counter] > mark.cycle || count == 0) {
                    return false;
                }
                times = std::min<std::uint64_t>(times, (count - 1) / (before - count));
            }
        }
        const Cycle length = now - mark.cycle;
        times = std::min(times, (limit - now).count() / length.count());
        now += length * times;
        for (unsigned counter = 0; counter < cntvr.count; ++counter) {
            state.counts[counter] -=
                static_cast<std::uint32_t>(times) * (mark.state.counts[counter] - state.counts[counter]);
        }
        return times != 0;
    }

    /// The sequencer can loop within a counter's run, that within the other's, and then the whole.
    std::array<Mark, cntvr.count + 1> marks_;
    std::array<Cycle, cntvr.count> turned_by_{};
};

Resources::Resources(const RegisterFile& registers, Cycle start)
    : sequencer_reset_(registers, event.get(registers[seqrstevr])),
      shot_sources_(address_matches.of(shot_addresses.get(registers[ssccr0])) |
                    range_matches.of(shot_ranges.get(registers[ssccr0]))),
      shot_rearms_(shot_rearms.is_set(registers[ssccr0])),
      now_(start),
      state_{.sequencer = sequencer_state.get(registers[seqstr]), .has_shot = shot_fired.is_set(registers[sscsr0])} {
    for (unsigned number = 0; number < cntvr.count; ++number) {
        const std::uint32_t control = registers[cntctlr[number]];
        counters_[number] = {.count = {registers, event.get(control)},
                             .reload = {registers, counter_reload_event.get(control)},
                             .reload_value = registers[cntrldvr[number]],
                             .reloads_itself = counter_reloads_itself.is_set(control),
                             .is_chained = number % 2 != 0 && counter_chained.is_set(control)};
        state_.counts[number] = registers[cntvr[number]];
    }
    for (unsigned number = 0; number < seqevr.count; ++number) {
        forward_[number] = {registers, sequencer_forward.get(registers[seqevr[number]])};
        backward_[number] = {registers, sequencer_backward.get(registers[seqevr[number]])};
    }
}

Signals Resources::inputs() const {
    Signals all = shot_sources_ | sequencer_reset_.inputs();
    for (const Counter& counter : counters_) {
        all |= counter.count.inputs() | counter.reload.inputs();
    }
    for (unsigned number = 0; number < seqevr.count; ++number) {
        all |= forward_[number].inputs() | backward_[number].inputs();
    }
    return all;
}

Signals Resources::signals() const {
    Signals active = levels_ | pulses_ | states_entered.of(1U << state_.sequencer) |
                     single_shot_fires.when((pulses_ & shot_sources_) != 0 && (shot_rearms_ || !state_.has_shot));
    for (unsigned number = 0; number < cntvr.count; ++number) {
        active |=
            counters_at_zero.of(state_.counts[number] == 0 && !counters_[number].reloads_itself ? 1U << number : 0);
    }
    // One that reloads itself signals only as it reloads, which the other may cause: hence a round for each.
    for (unsigned turn = 0; turn < cntvr.count * cntvr.count; ++turn) {
        const unsigned number = turn % cntvr.count;
        active |= counters_at_zero.of(state_.counts[number] == 0 && reloads(number, active) ? 1U << number : 0);
    }
    return active;
}

bool Resources::counts(unsigned number, Signals active) const {
    return counters_[number].count.holds(active) || (counters_[number].is_chained && reloads(number - 1, active));
}

bool Resources::reloads(unsigned number, Signals active) const {
    const Counter& counter = counters_[number];
    return counter.reload.holds(active) ||
           (counter.reloads_itself && state_.counts[number] == 0 && counts(number, active));
}

std::uint32_t Resources::next_sequencer_state(Signals active) const {
    if (sequencer_reset_.holds(active)) {
        return 0;
    }
    std::uint32_t state = state_.sequencer;
    while (state < forward_.size() && forward_[state].holds(active)) {
        ++state;
    }
    while (state != 0 && backward_[state - 1].holds(active) && !forward_[state - 1].holds(active)) {
        --state;
    }
    return state;
}

void Resources::stride(Signals active, Cycle limit, Repeats& repeats) {
    State next = state_;
    next.sequencer = next_sequencer_state(active);
    next.has_shot = state_.has_shot || single_shot_fires.is_set(active);
    std::uint64_t length = (limit - now_).count();
    std::array<bool, cntvr.count> runs_down{};
    std::array<bool, cntvr.count> turns{};
    for (unsigned number = 0; number < cntvr.count; ++number) {
        const bool is_reloaded = reloads(number, active);
        turns[number] = is_reloaded || state_.counts[number] == 0;
        runs_down[number] = !turns[number] && counts(number, active);
        next.counts[number] = is_reloaded ? counters_[number].reload_value : state_.counts[number];
        length = runs_down[number] ? std::min<std::uint64_t>(length, state_.counts[number]) : length;
    }
    length = next != state_ ? 1 : length;
    now_ += Cycle{length};
    for (unsigned number = 0; number < cntvr.count; ++number) {
        next.counts[number] -= runs_down[number] ? static_cast<std::uint32_t>(length) : 0;
        if (turns[number]) {
            repeats.note_turn(number, now_);
        }
    }
    state_ = next;
}

template <class Predicate>
void Resources::run_until(Cycle limit, Predicate&& is_wanted) {
    Repeats repeats(state_, now_);
    while (now_ < limit) {
        const Signals active = signals();
        if (is_wanted(active)) {
            return;
        }
        if (std::exchange(pulses_, 0) != 0) {
            stride(active, now_ + one_cycle, repeats);
            repeats = {state_, now_};
        } else {
            stride(active, limit, repeats);
            repeats.jump(state_, now_, limit);
        }
    }
}

void Resources::run_to(Cycle cycle) {
    run_until(cycle, [](Signals /*active*/) { return false; });
}

Cycle Resources::next(std::span<const Event> events, bool value, Cycle from) const {
    const auto is_wanted = [&](Signals active) {
        return std::ranges::any_of(events, [active](const Event& each) { return each.holds(active); }) == value;
    };
    if (std::ranges::all_of(events, [](const Event& each) { return each.inputs() == 0; })) {
        return is_wanted(0) ? std::max(from, now_) : Cycle::never();
    }
    if (from == Cycle::never()) {
        return from;
    }
    Resources future = *this;
    future.run_to(from);
    future.run_until(Cycle::never(), is_wanted);
    return future.now_;
}

}  // namespace tracefab::etm4
