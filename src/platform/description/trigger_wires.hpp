// Reading and checking the "triggers" list of a platform.
#pragma once

#include <string>
#include <vector>

#include "config/json.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

void read_trigger_wires(const Json& list, PlatformDescription& platform);

/// Those of the list, and those between each core's CTI and its tracer.
std::vector<TriggerWire> all_trigger_wires(const PlatformDescription& platform);

/// Throws InputError if a CPU has two.
void check_core_ctis(const PlatformDescription& platform);

/// As a file writes it, such as "tmc_etf0.full".
std::string trigger_end_text(const TriggerEnd& end, const PlatformDescription& platform);

}  // namespace tracefab
