// The addresses that a platform needs and a tree may not give.
#pragma once

#include "platform/device_tree/fabric.hpp"
#include "platform/device_tree/regions.hpp"

namespace tracefab::dt {

struct MemoryBank {
    Region region;
    bool base_is_assumed = false;
    bool size_is_assumed = false;
};

/// The largest bank that an ETR can address. Many trees leave the size for the boot loader to fill in.
MemoryBank choose_memory(const Tree& tree, const Fabric& fabric);

/// Our ETM has only memory-mapped registers, so one that is reached by system registers gets a free page.
void place_system_register_etms(Fabric& fabric, const Region& memory);

}  // namespace tracefab::dt
