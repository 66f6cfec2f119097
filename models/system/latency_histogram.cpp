#include "tracefab/system/latency_histogram.hpp"

#include <algorithm>
#include <cmath>

#include "tracefab/base/parameters.hpp"

namespace tracefab {
namespace {

/// The step and the finaliser of SplitMix64.
std::uint64_t scrambled(std::uint64_t state, std::uint64_t steps) {
    std::uint64_t bits = state + (steps + 1) * 0x9E37'79B9'7F4A'7C15;
    bits = (bits ^ bits >> 30U) * 0xBF58'476D'1CE4'E5B9;
    bits = (bits ^ bits >> 27U) * 0x94D0'49BB'1331'11EB;
    return bits ^ bits >> 31U;
}

}  // namespace

std::optional<std::string> objection(const LatencyHistogram& histogram, Time longest) {
    if (histogram.size() > most_latency_bins) {
        return "too many bins; the limit is " + std::to_string(most_latency_bins);
    }
    const ParameterInfo range = duration_info("", longest, "");
    double total = 0;
    for (const LatencyBin& bin : histogram) {
        if (std::optional<std::string> reason = objection(range, bin.most.count())) {
            return reason;
        }
        if (bin.least > bin.most) {
            return "the bin from " + format_value(range, bin.least.count()) + " ends before it begins";
        }
        total += bin.weight;
        if (bin.weight < 0 || !std::isfinite(total)) {
            return "the weight of " + format_value(range, bin.least.count()) + " is negative or too large";
        }
    }
    return total > 0 ? std::nullopt : std::optional<std::string>("no bin has any weight");
}

LatencyDistribution::LatencyDistribution(Time fixed, const LatencyHistogram& histogram, std::uint32_t seed)
    : seed_(seed) {
    double total = 0;
    for (const LatencyBin& bin : histogram.empty() ? LatencyHistogram{{fixed, fixed}} : histogram) {
        if (bin.weight > 0) {
            total += bin.weight;
            bins_.push_back({bin.least, bin.most, total});
            least_ = std::min(least_, bin.least);
            most_ = std::max(most_, bin.most);
        }
    }
}

Time LatencyDistribution::draw(std::uint32_t stream, std::uint64_t number) const {
    const std::uint64_t state = scrambled(std::uint64_t{seed_} << 32U | stream, 0);
    const double share = static_cast<double>(scrambled(state, 2 * number) >> 11U) * 0x1p-53;
    const LatencyBin& bin =
        *std::ranges::upper_bound(bins_.begin(), bins_.end() - 1, share * bins_.back().weight, {}, &LatencyBin::weight);
    return bin.least + Time{scrambled(state, 2 * number + 1) % ((bin.most - bin.least).count() + 1)};
}

}  // namespace tracefab
