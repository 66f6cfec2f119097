#pragma once

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// Finds each CTI's wires to the kept sinks and tracers. A CTI with none is left out, as is a core's without a tracer.
void wire_triggers(Fabric& fabric);

}  // namespace tracefab::dt
