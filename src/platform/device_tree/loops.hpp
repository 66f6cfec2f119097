#pragma once

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// A platform has no loops, but the SM8150 has one, which software keeps open at a replicator. Cuts each loop there,
/// with a warning, and refuses a loop that has no programmable replicator.
void open_loops(Fabric& fabric);

}  // namespace tracefab::dt
