// A platform in Graphviz's language.
#pragma once

#include <string>

#include "platform/description/description.hpp"

namespace tracefab {

/// A node for each component that is wired to another. Links are solid edges, and triggers dashed ones.
std::string platform_dot(const PlatformDescription& platform);

}  // namespace tracefab
