// The rules for the parts that lie inside a core.
#pragma once

#include "platform/description/description.hpp"

namespace tracefab {

/// Throws InputError unless each TRBE is fed straight by the ETE of its own CPU.
void check_core_sinks(const PlatformDescription& platform);

/// The TRBE that a source feeds, or null.
const ComponentDescription* core_sink_of(const PlatformDescription& platform, const ComponentDescription& source);

bool has_ete(const PlatformDescription& platform);
bool has_trbe(const PlatformDescription& platform);

}  // namespace tracefab
