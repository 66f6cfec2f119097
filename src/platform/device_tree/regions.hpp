// A node's `reg`, and how the CPUs see it through the `ranges` of the buses above.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "platform/description/description.hpp"
#include "platform/device_tree/tree.hpp"

namespace tracefab::dt {

using Region = Window;

/// The entries of its `reg`, as its own bus addresses them.
std::vector<Region> regions_of(const Node& node);

/// Where its first entry begins, unless it has none or some bus does not map it.
std::optional<Address> base_of(const Node& node);

/// The same for all of the entry that has this name in `reg-names`.
std::optional<Region> region_named(const Node& node, std::string_view name);

}  // namespace tracefab::dt
