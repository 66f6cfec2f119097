// Reading and checking the "triggers" list of a platform.
#pragma once

#include <string>

#include "config/json.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

void read_trigger_wires(const Json& list, PlatformDescription& platform);

/// As a file writes it, such as "tmc_etf0.full".
std::string trigger_end_text(const TriggerEnd& end, const PlatformDescription& platform);

}  // namespace tracefab
