#include "batch/sweep/search.hpp"

#include <algorithm>
#include <bit>

namespace tracefab::sweep {
namespace {

constexpr std::uint64_t survey_intervals = 8;

bool is_verdict(Sample sample) {
    return sample == Sample::Holds || sample == Sample::Fails;
}

std::vector<Crossing> crossings_in(const std::map<std::uint64_t, Sample>& samples) {
    std::vector<Crossing> crossings;
    std::optional<std::uint64_t> previous;
    for (const auto& [rung, sample] : samples) {
        if (!is_verdict(sample)) {
            continue;
        }
        if (previous && samples.at(*previous) != sample) {
            crossings.push_back({*previous, rung});
        }
        previous = rung;
    }
    return crossings;
}

}  // namespace

Search search(std::uint64_t top, const std::function<Sample(std::uint64_t rung)>& sample) {
    Search state;
    for (std::uint64_t part = 0; part <= survey_intervals; ++part) {
        const std::uint64_t rung = top / survey_intervals * part + top % survey_intervals * part / survey_intervals;
        state.samples[rung] = sample(rung);
    }
    const auto some = [&state](Sample wanted) {
        return std::ranges::any_of(state.samples, [wanted](const auto& entry) { return entry.second == wanted; });
    };
    if (some(Sample::NotRun)) {
        return state;
    }
    state.crossings = crossings_in(state.samples);
    if (state.crossings.empty()) {
        if (!some(Sample::Broken)) {
            state.kind = some(Sample::Holds) ? Finding::Kind::HoldsThroughout : Finding::Kind::NeverHolds;
            state.holds_at = some(Sample::Holds) ? std::optional<std::uint64_t>(0) : std::nullopt;
        }
        return state;
    }
    auto& [below, above] = state.crossings.front();
    const Sample lower = state.samples.at(below);
    while (above - below > 1) {
        const std::uint64_t middle = below + (above - below) / 2;
        const Sample seen = state.samples[middle] = sample(middle);
        if (!is_verdict(seen)) {
            return state;
        }
        (seen == lower ? below : above) = middle;
    }
    state.kind = lower == Sample::Fails ? Finding::Kind::HoldsFrom : Finding::Kind::HoldsUpTo;
    state.holds_at = lower == Sample::Fails ? above : below;
    state.fails_at = lower == Sample::Fails ? below : above;
    return state;
}

std::uint64_t most_samples(std::uint64_t top) {
    return top <= survey_intervals ? top + 1 : survey_intervals + 1 + std::bit_width(top / survey_intervals);
}

}  // namespace tracefab::sweep
