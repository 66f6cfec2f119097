#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "host/lists.hpp"

namespace tracefab::verify {

/// A set of numbers, such as the positions of a CPU's instructions that decode.
class Stretches {
public:
    struct Stretch {
        std::uint64_t first = 0;
        std::uint64_t end = 0;
    };

    /// In any order, and as often as you like.
    void add(std::uint64_t first, std::uint64_t end) {
        if (!all_.empty() && all_.back().end == first) {
            all_.back().end = end;
        } else if (first != end) {
            all_.push_back({first, end});
        }
    }

    /// In order, and none touches the next.
    const std::vector<Stretch>& tidied() {
        std::ranges::sort(all_, {}, &Stretch::first);
        std::vector<Stretch> joined;
        for (const Stretch& next : all_) {
            if (!joined.empty() && next.first <= joined.back().end) {
                joined.back().end = std::max(joined.back().end, next.end);
            } else {
                joined.push_back(next);
            }
        }
        return all_ = std::move(joined);
    }

    bool empty() const { return all_.empty(); }
    /// The first that ends after `number`, or null. This and has() are only for one that has been tidied.
    const Stretch* next_from(std::uint64_t number) const {
        const auto next = std::ranges::upper_bound(all_, number, {}, &Stretch::end);
        return next != all_.end() ? &*next : nullptr;
    }
    bool has(std::uint64_t number) const {
        const Stretch* next = next_from(number);
        return next != nullptr && next->first <= number;
    }
    std::uint64_t size() {
        return sum_of(tidied(), [](const Stretch& stretch) { return stretch.end - stretch.first; });
    }

private:
    std::vector<Stretch> all_;
};

}  // namespace tracefab::verify
