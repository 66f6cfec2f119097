#pragma once

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// Finds each CTI's wires to the kept sinks, the only components with trigger pins. A CTI with none is left out.
void wire_triggers(Fabric& fabric);

}  // namespace tracefab::dt
