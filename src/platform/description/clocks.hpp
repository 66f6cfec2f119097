// Reading a platform's clocks, and finding the one that a component names.
#pragma once

#include <span>
#include <vector>

#include "config/object_reader.hpp"
#include "platform/description/description.hpp"
#include "platform/description/values.hpp"

namespace tracefab {

/// The clock of system components that name none. A platform that lacks it is given one.
inline constexpr std::string_view default_system_clock = "apb";
inline constexpr Frequency assumed_system_frequency = megahertz(50);

std::vector<ClockDescription> read_clocks(const ObjectReader& root, std::span<const Setting> settings,
                                          NamedValues& values);

/// The index of the clock that `value` names. A frequency in place of a name adds a clock.
std::size_t resolve_clock(const Json& value, std::vector<ClockDescription>& clocks);

/// Whether the clock came from a frequency in place of a name.
bool is_unnamed(const ClockDescription& clock);

/// The components must have been read.
void read_gated_clocks(const Json& list, PlatformDescription& platform);

/// One that a clock can have.
Frequency read_frequency(const Json& value);
/// The index of the clock. Throws InputError if there is none of that name.
std::size_t known_clock(std::string_view name, const Place& place, const std::vector<ClockDescription>& clocks);

}  // namespace tracefab
