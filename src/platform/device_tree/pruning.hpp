#pragma once

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// Leaves out what leads to no sink and what nothing feeds, and warns of all that is left out or stood in for.
/// Afterwards, links join only kept devices. Throws InputError, saying what is lacking, if no ETMv4 remains.
/// The fabric must have no loop.
void prune(Fabric& fabric, const Tree& tree);

}  // namespace tracefab::dt
