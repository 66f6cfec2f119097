// A platform file that gives only how it differs from another.
#pragma once

#include "config/json.hpp"
#include "platform/component_type.hpp"

namespace tracefab {

/// The file that `own` stands for, given the whole one that it extends. Every value keeps its place.
Json extend_platform(const Json& base, const Json& own, ComponentTypes types);

}  // namespace tracefab
