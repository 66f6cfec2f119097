// What `tracefab platform list` and `show` print.
#pragma once

#include <span>
#include <string>

#include "config/json.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

/// Addresses, clocks, parameters and links, with assumed values marked; then a drawing.
std::string platform_text(const PlatformDescription& platform);
/// Every resolved value. It loads back as the same platform.
Json platform_json(const PlatformDescription& platform);

/// One line for each platform.
std::string platform_list_text(std::span<const PlatformDescription> platforms);
Json platform_list_json(std::span<const PlatformDescription> platforms);

}  // namespace tracefab
