#pragma once

#include <algorithm>
#include <cstdint>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// A serial line that the kernel and the tasks share. At 0 baud it takes no time.
class Console {
public:
    explicit Console(std::uint32_t baud)
        : character_time_(baud == 0 ? 0 : seconds(bits_per_character).count() / baud) {}

    Time character_time() const { return character_time_; }
    /// Returns when the last character will have left, which is how long the kernel waits.
    Time send(Time now, std::uint64_t characters) {
        constexpr std::uint64_t most_at_once = 1U << 20U;
        return free_at_ = std::max(free_at_, now) + character_time_ * std::min(characters, most_at_once);
    }
    /// A task waits only until its text fits in the driver's buffer.
    Time queue(Time now, std::uint64_t characters) {
        const Time sent = send(now, characters);
        return sent - std::min(sent, character_time_ * buffer_size);
    }

private:
    static constexpr std::uint64_t bits_per_character = 10;
    static constexpr std::uint64_t buffer_size = 4096;

    Time character_time_;
    Time free_at_;
};

}  // namespace tracefab
