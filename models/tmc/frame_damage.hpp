#pragma once

#include <cstdint>
#include <span>

#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// An injected fault, for those who test decoders. It flips one bit in some frames, always in a byte that can only be
/// data, so that the rest of the frame still goes to the right source.
class FrameDamage {
public:
    FrameDamage(std::uint32_t every, std::uint32_t seed) : every_(every), seed_(seed) {}

    bool is_on() const { return every_ != 0; }
    std::uint64_t damaged() const { return damaged_; }

    /// Call it once for each frame, in order.
    void pass(std::span<std::uint8_t, frame_size> frame) {
        constexpr unsigned data_bytes = frame_size / 2 - 1;
        if (next_random() % every_ == 0) {
            const std::uint64_t bit = next_random() % (8ULL * data_bytes);
            frame[1 + 2 * (bit / 8)] ^= static_cast<std::uint8_t>(1U << (bit % 8));
            ++damaged_;
        }
    }
    void restart() { draws_ = 0; }

private:
    std::uint64_t next_random() {
        // SplitMix64.
        std::uint64_t word = ((std::uint64_t{seed_} << 32U) + ++draws_) * 0x9E3779B97F4A7C15;
        word = (word ^ word >> 30U) * 0xBF58476D1CE4E5B9;
        word = (word ^ word >> 27U) * 0x94D049BB133111EB;
        return word ^ word >> 31U;
    }

    std::uint32_t every_;
    std::uint32_t seed_;
    std::uint64_t draws_ = 0;
    std::uint64_t damaged_ = 0;
};

}  // namespace tracefab
