#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <iterator>

namespace tracefab {

/// Where a tracer's windows and address filters hid instructions of its CPU. Nobody asked for those, so every other
/// record numbers only the rest, and this leads from such a number back to what the CPU retired.
class HiddenLog {
public:
    std::uint64_t total() const { return entries_.back().total; }

    /// `count` are hidden just before the instruction with this number, which is no less than the last.
    void add(std::uint64_t number, std::uint64_t count) {
        if (entries_.back().number != number) {
            entries_.push_back({number, total()});
        }
        entries_.back().total += count;
    }

    /// How many were hidden before the instruction with this number.
    std::uint64_t total_before(std::uint64_t number) const {
        return std::prev(std::ranges::upper_bound(entries_, number, {}, &Entry::number))->total;
    }

private:
    struct Entry {
        std::uint64_t number = 0;
        std::uint64_t total = 0;
    };

    std::deque<Entry> entries_{Entry{}};
};

}  // namespace tracefab
