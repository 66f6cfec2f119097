// Outputs whose `source` or `filter-source` names the one source that they carry. A link of ours carries all it gets.
#pragma once

#include <string_view>

#include "platform/device_tree/fabric.hpp"

namespace tracefab::dt {

/// The end of the absence of a device whose last output is reserved for one of several sources.
inline constexpr std::string_view would_get_through = "would get through";

/// Leaves out each such link that its source's trace does not reach.
void drop_unused_reservations(Fabric& fabric);

/// Leaves out each that another CPU's trace would take. Throws InputError if only an STM's would, which then has to go.
void drop_shared_reservations(Fabric& fabric);

}  // namespace tracefab::dt
