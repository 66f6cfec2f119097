// The few clock rates that a device tree states.
#pragma once

#include <optional>
#include <string_view>

#include "platform/device_tree/tree.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::dt {

/// A CPU's highest operating point, or else its `clock-frequency`.
std::optional<Frequency> highest_frequency(const Node& cpu);

/// The rate of the device's clock of that name, if a fixed clock supplies it.
std::optional<Frequency> fixed_frequency(const Node& device, std::string_view clock_name);

}  // namespace tracefab::dt
