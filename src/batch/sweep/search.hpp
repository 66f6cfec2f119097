// Where along a ladder the verdict changes. The samples follow from the verdicts alone, so a search can be replayed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "batch/sweep/results.hpp"

namespace tracefab::sweep {

enum class Sample : std::uint8_t { Holds, Fails, Broken, NotRun };

struct Crossing {
    std::uint64_t below = 0;
    std::uint64_t above = 0;
};

struct Search {
    /// Those that it has looked at, by rung. It gets no further while any is not run.
    std::map<std::uint64_t, Sample> samples;
    std::vector<Crossing> crossings;
    Finding::Kind kind = Finding::Kind::Undecided;
    std::optional<std::uint64_t> holds_at;
    std::optional<std::uint64_t> fails_at;
};

/// Surveys the rungs from 0 to `top` evenly, since bisection alone never sees a second crossing, and then bisects the
/// lowest crossing.
Search search(std::uint64_t top, const std::function<Sample(std::uint64_t rung)>& sample);

std::uint64_t most_samples(std::uint64_t top);

}  // namespace tracefab::sweep
