// What the tests of the links share.
#pragma once

#include <vector>

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "support/catch.hpp"

namespace tracefab::test {

inline constexpr TraceId some_id{0x10};

/// `count` edges, `step` apart.
inline std::vector<Cycle> edges(std::uint64_t first, std::uint64_t count, std::uint64_t step = 1) {
    std::vector<Cycle> all;
    for (std::uint64_t index = 0; index < count; ++index) {
        all.emplace_back(first + index * step);
    }
    return all;
}

/// True on about `percent` of edges, and always the same ones.
inline std::function<bool(Cycle)> ready_at_random(std::uint64_t seed, std::uint64_t percent) {
    return [seed, percent](Cycle cycle) {
        const std::uint64_t mixed = (cycle.count() + seed) * 0x9E3779B97F4A7C15;
        return ((mixed ^ mixed >> 29U) * 0xBF58476D1CE4E5B9 >> 32U) % 100 < percent;
    };
}

}  // namespace tracefab::test
