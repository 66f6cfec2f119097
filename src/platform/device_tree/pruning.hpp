#pragma once

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// Leaves out what nothing feeds and what leads to no sink, opens loops, and warns of the stand-ins that remain.
/// Afterwards, links join only kept devices. Throws InputError for a fault in one that trace reaches, or, saying what
/// is lacking, if no CPU's tracer remains.
void prune(Fabric& fabric, const Tree& tree);

/// Gives the warnings of the kept devices, and names those that are left out, in one warning for each reason.
void warn_of_absences(Fabric& fabric);

}  // namespace tracefab::dt
