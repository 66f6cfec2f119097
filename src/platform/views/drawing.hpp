// The path of trace through a platform, drawn in text.
#pragma once

#include <string>
#include <vector>

#include "platform/description/description.hpp"

namespace tracefab {

/// Lines that show every link once, from left to right. What is too wide for a terminal, or forks and joins again, is
/// drawn in pieces: one ends at "NAME ...", and a later one goes on from that name.
std::vector<std::string> fabric_drawing(const PlatformDescription& platform);

}  // namespace tracefab
