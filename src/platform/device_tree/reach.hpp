// Where trace can go in a fabric, by way of the devices that are kept.
#pragma once

#include <cstddef>
#include <vector>

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// The indices of the kept devices that these lead to, themselves included, and the nearest first.
std::vector<std::size_t> reached_from(const Fabric& fabric, std::vector<std::size_t> starts);

/// Those whose trace passes through the device.
std::vector<const Device*> sources_through(const Fabric& fabric, std::size_t index);

/// The funnels that get no source's trace, and lead to a sink that gets none either.
std::vector<std::size_t> feeders_of_idle_sinks(const Fabric& fabric);

}  // namespace tracefab::dt
