// The device tree that tells a guest of the platform's fabric.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/binary_file.hpp"
#include "platform/description/description.hpp"

namespace tracefab::guest {

/// Texts, by their names.
using Properties = std::map<std::string, std::string>;

/// QEMU's own tree, with a node for each component that Linux knows, and the window hidden from the kernel's memory.
Bytes device_tree_for(const PlatformDescription& platform, ByteView qemu_tree, Time idle_power_down,
                      const Properties& chosen = {});

/// The modules that drive those nodes, in the order in which to load them.
std::vector<std::string> drivers_for(const PlatformDescription& platform);

}  // namespace tracefab::guest
