#pragma once

#include "platform/component_type.hpp"

namespace tracefab {

/// The types that come with tracefab.
ComponentTypes shipped_types();

}  // namespace tracefab
