// What a setting changes in a platform, which for a pattern or a named value may be much.
#pragma once

#include <string>
#include <vector>

#include "platform/description/description.hpp"

namespace tracefab {

bool sets_named_value(const Setting& setting, const PlatformDescription& platform);

/// Paths without wildcards, of parameters and clocks. One of the software is taken at its word.
std::vector<std::string> targets_of(const Setting& setting, const PlatformDescription& platform);

/// Throws InputError if the platform has nothing of that path.
void check_path(const Setting& setting, const PlatformDescription& platform);

}  // namespace tracefab
