// Which of our types of component a node describes.
#pragma once

#include "platform/component_type.hpp"
#include "platform/device_tree/tree.hpp"

namespace tracefab::dt {

using Access = DeviceTreeBinding::Access;

struct Binding {
    const ComponentType* type = nullptr;  ///< Null if we have no model.
    Access access = Access::Memory;
    bool type_is_assumed = false;  ///< Linux would ask the hardware what it is.
    bool is_soc600 = false;
};

Binding binding_of(const Node& node, ComponentTypes types);
/// The static link that merges several inputs, or else the one that forks to several outputs.
Binding static_link(bool merges, ComponentTypes types);

/// Whether it says that it belongs to the trace fabric, be it modelled or not.
bool is_trace_device(const Node& node, ComponentTypes types);

}  // namespace tracefab::dt
