#pragma once

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// Leaves out what leads to no sink and what nothing feeds, and warns of the stand-ins that remain.
/// Afterwards, links join only kept devices. Throws InputError, saying what is lacking, if no ETMv4 remains.
/// The fabric must have no loop.
void prune(Fabric& fabric, const Tree& tree);

/// Names the devices that are left out, in one warning for each reason.
void warn_of_absences(Fabric& fabric);

}  // namespace tracefab::dt
