#pragma once

#include "platform/description/description.hpp"

namespace tracefab {

/// Throws InputError unless every page of registers is aligned, apart from the others and from the memory, and
/// within reach of the ROM table. Windows must be apart too.
void check_addresses(const PlatformDescription& platform);

}  // namespace tracefab
