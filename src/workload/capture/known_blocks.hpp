#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "files/recording/recording.hpp"

namespace tracefab {

/// Remembers the block that a stretch made when another followed it. It may forget any.
class KnownBlocks {
public:
    struct Entry {
        std::uint64_t stretches = 0;  ///< The IDs of the two.
        std::uint32_t era = 0;
        PathTable::Number number = 0;
        std::uint16_t instructions = 0;
    };

    /// Makes room for the blocks of so many stretches.
    void fit(std::size_t stretches) {
        constexpr std::size_t entries_per_stretch = 4;
        constexpr std::size_t most_entries = 1U << 16U;
        if (const std::size_t size = std::min(std::bit_ceil(stretches * entries_per_stretch), most_entries);
            size > entries_.size()) {
            entries_.assign(size, {});
        }
    }
    void forget_all() { ++era_; }

    void add(std::uint32_t left, std::uint32_t entered, PathTable::Number number, std::uint32_t instructions) {
        entries_[slot_of(key_of(left, entered))] = {key_of(left, entered), era_, number,
                                                    static_cast<std::uint16_t>(instructions)};
    }
    /// Null if it is unknown.
    const Entry* find(std::uint32_t left, std::uint32_t entered) const {
        const Entry& entry = entries_[slot_of(key_of(left, entered))];
        return entry.stretches == key_of(left, entered) && entry.era == era_ ? &entry : nullptr;
    }

private:
    static std::uint64_t key_of(std::uint32_t left, std::uint32_t entered) {
        return std::uint64_t{entered} << 32U | left;
    }
    std::size_t slot_of(std::uint64_t key) const {
        constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        return key * golden_ratio >> 48U & (entries_.size() - 1);
    }

    std::vector<Entry> entries_;
    std::uint32_t era_ = 1;
};

}  // namespace tracefab
