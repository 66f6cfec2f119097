// Which of our types of component a node describes.
#pragma once

#include <cstdint>
#include <string_view>

#include "platform/component_type.hpp"
#include "platform/device_tree/tree.hpp"

namespace tracefab::dt {

enum class Access : std::uint8_t { Memory, SystemRegisters, None };

struct Binding {
    std::string_view type;  ///< As in a platform file; empty if we have no model.
    Access access = Access::Memory;
    bool type_is_assumed = false;  ///< Linux would ask the hardware what it is.
    bool is_soc600 = false;
};

Binding binding_of(const Node& node);
/// The type must exist.
const ComponentType& type_named(std::string_view name);

/// Whether it says that it belongs to the trace fabric, be it modelled or not.
bool is_trace_device(const Node& node);

}  // namespace tracefab::dt
