#pragma once

#include <string>

#include "platform/description/description.hpp"

namespace tracefab::guest {

/// QEMU's name and options for a CPU like the platform's. Linux chooses its workarounds by a core's ID, so unless it
/// `shows_id`, an Armv9 core has one that Linux does not know.
std::string cpu_model_for(const PlatformDescription& platform, bool shows_id, bool has_idle_state);

/// Throws InputError if the cores differ in a way that QEMU's, which are all alike, cannot.
void check_cores_alike(const PlatformDescription& platform);

}  // namespace tracefab::guest
