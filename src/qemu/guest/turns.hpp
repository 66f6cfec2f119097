// QEMU runs a guest's CPUs one at a time, on one clock. This decides when each turn begins and ends on that clock.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <random>

#include "qemu/guest/wire.hpp"

namespace tracefab::qemu {

/// In a round, each CPU that is awake has one turn. The clock is put back for each, so that they run side by side. It
/// never goes back past a time that some CPU has seen, so neither software nor the model can tell.
class Turns {
public:
    /// How long turns are, on average. Shorter ones cost the host more.
    enum class Grain : std::uint32_t { Finest = 64, Fine = 256, Medium = 4096, Coarse = 65'536 };

    Turns(Time instruction_time, std::uint32_t seed) : step_(instruction_time), random_(seed) {}

    /// The last turn ended at `now`. Returns when this one begins.
    Time begin(unsigned cpu, Time now, Grain grain) {
        reach(now);
        if (has_had_turn_.none() || has_had_turn_[cpu]) {
            has_had_turn_.reset();
            seen_ = latest_;
            ++rounds_;
            draw_ = random_();
        }
        has_had_turn_.set(cpu);
        end_ = seen_ + length(grain);
        return seen_;
    }
    Time end() const { return end_; }
    void shorten(Time now, Grain grain) { end_ = std::min(end_, now + length(grain)); }

    /// No later turn begins before this.
    void note_seen(Time now) {
        seen_ = std::max(seen_, now);
        reach(now);
    }
    /// The furthest that any CPU has come, given that one is at `now`.
    Time reach(Time now) { return latest_ = std::max(latest_, now); }
    std::uint64_t rounds() const { return rounds_; }

private:
    Time length(Grain grain) const { return step_ * (raw(grain) / 2 + draw_ % raw(grain)); }

    Time step_;
    std::mt19937 random_;
    std::uint64_t draw_ = 0;  ///< One for the round, so that its turns end together.
    std::bitset<most_guest_cpus> has_had_turn_;
    std::uint64_t rounds_ = 0;
    Time seen_;
    Time latest_;
    Time end_;
};

}  // namespace tracefab::qemu
