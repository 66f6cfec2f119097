#pragma once

#include <cstdint>

#include "tracefab/formats/types.hpp"

namespace tracefab::qemu {

/// As much of a PL011 as an early console uses, in a page of RAM. QEMU's own, which gets the text, takes no time. This
/// one drops the text, and keeps the kernel waiting.
class SlowUart {
public:
    SlowUart(void* page, Time character_time)
        : words_(static_cast<std::uint32_t*>(page)), character_time_(character_time) {
        words_[data] = nothing;
    }

    bool has_character() const { return words_[data] != nothing; }
    bool is_busy() const { return words_[flags] != 0; }

    void update(Time now) {
        if (has_character()) {
            words_[data] = nothing;
            words_[flags] = busy_and_full;
            sent_at_ = now + character_time_;
        } else if (is_busy() && now >= sent_at_) {
            words_[flags] = 0;
        }
    }

private:
    static constexpr std::size_t data = 0;                              ///< UARTDR
    static constexpr std::size_t flags = 0x18 / sizeof(std::uint32_t);  ///< UARTFR
    static constexpr std::uint32_t busy_and_full = 1U << 3U | 1U << 5U;
    static constexpr std::uint32_t nothing = 1U << 16U;

    std::uint32_t* words_;
    Time character_time_;
    Time sent_at_;
};

}  // namespace tracefab::qemu
