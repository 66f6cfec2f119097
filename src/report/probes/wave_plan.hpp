#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "config/json.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

/// As a user wrote it.
struct WaveRequest {
    std::vector<Json> components;  ///< Each is a name, "all", or several with commas between.
    std::optional<Json> window;
};

/// What goes into waves.vcd.
struct WavePlan {
    std::set<std::size_t> components;
    Time from;
    Time to = Time::never();
};

/// Nothing if no waves are asked for. Throws InputError.
std::optional<WavePlan> plan_waves(const WaveRequest& request, const PlatformDescription& platform);

}  // namespace tracefab
