#pragma once

#include <span>

#include "config/json.hpp"
#include "platform/device_tree/fabric.hpp"
#include "platform/device_tree/memory_map.hpp"

namespace tracefab::dt {

/// The platform file of a pruned fabric. Its values have their nodes as places, so the loader's errors name those.
Json platform_file(const Tree& tree, std::span<const CpuNode> cpus, const Fabric& fabric, const MemoryBank& memory);

}  // namespace tracefab::dt
