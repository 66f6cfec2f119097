#pragma once

#include <string>

#include "platform/device_tree/import.hpp"

namespace tracefab::dt {

/// What `tracefab platform import` prints: what the platform has, and what was assumed.
std::string import_summary(const ImportedPlatform& imported);

}  // namespace tracefab::dt
