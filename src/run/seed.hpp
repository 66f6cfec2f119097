// A run's seed, which changes every random choice at once.
#pragma once

#include <cstdint>
#include <string_view>

#include "platform/description/description.hpp"
#include "run/run_config.hpp"

namespace tracefab {

inline constexpr std::string_view why_no_seed_matters =
    "nothing here is random: that takes a workload script, or an interconnect with jitter or traffic_period";

/// Adds it to the seed of each component that has one.
void apply_seed(std::uint32_t seed, PlatformDescription& platform);

bool depends_on_seed(const RunConfig& config, const PlatformDescription& platform);

}  // namespace tracefab
