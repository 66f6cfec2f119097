#pragma once

#include <cstdint>

namespace tracefab {

/// SplitMix64: the same numbers on every host, and unlike the standard engines it costs nothing to seed.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : state_(seed) {}

    std::uint64_t roll() {
        std::uint64_t value = state_ += 0x9E3779B97F4A7C15;
        value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9;
        value = (value ^ (value >> 27U)) * 0x94D049BB133111EB;
        return value ^ (value >> 31U);
    }
    std::uint64_t below(std::uint64_t bound) { return roll() % bound; }

private:
    std::uint64_t state_;
};

}  // namespace tracefab
