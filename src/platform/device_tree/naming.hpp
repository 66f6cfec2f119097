#pragma once

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// Names the kept devices as Linux 6.12 does when no probe is deferred. Call it before pruning, since Linux also
/// counts the devices that we have no use for.
void name_devices(Fabric& fabric);

}  // namespace tracefab::dt
