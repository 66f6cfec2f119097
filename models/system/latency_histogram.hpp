#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Each latency from `least` to `most` is as likely as another.
struct LatencyBin {
    Time least;
    Time most;
    double weight = 1;  ///< Only its share of all the weights matters.
};

using LatencyHistogram = std::vector<LatencyBin>;

inline constexpr std::size_t most_latency_bins = 1024;

/// Why nothing can be drawn from it, or nothing if it is sound.
std::optional<std::string> objection(const LatencyHistogram& histogram, Time longest);

/// Declares that a histogram, unless it is empty, takes the place of the parameter of this name.
template <class Params>
struct HistogramParameter {
    std::string_view name;
    LatencyHistogram Params::*member;
};

/// A fixed latency, or one that is drawn from a histogram. A draw depends on nothing but its stream and its number, so
/// the order in which draws are made does not show.
class LatencyDistribution {
public:
    /// The histogram must be sound or empty.
    LatencyDistribution(Time fixed, const LatencyHistogram& histogram, std::uint32_t seed);

    bool is_fixed() const { return least_ == most_; }
    Time least() const { return least_; }
    Time most() const { return most_; }
    Time draw(std::uint32_t stream, std::uint64_t number) const;

private:
    LatencyHistogram bins_;  ///< Each has the weight of itself and all before it.
    Time least_ = Time::never();
    Time most_;
    std::uint32_t seed_;
};

}  // namespace tracefab
