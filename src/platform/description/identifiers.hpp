// The names that a platform may give to its values, clocks and components.
#pragma once

#include <array>
#include <string_view>

#include "config/json.hpp"

namespace tracefab {

/// The owners in --set that belong to the software, and not to the platform.
inline constexpr std::array<std::string_view, 4> software_owners{"driver", "os", "rvtrace", "tool"};
/// The owner in --set of every clock.
inline constexpr std::string_view clocks_owner = "clocks";
/// That of every named value, unless a component has this name.
inline constexpr std::string_view values_owner = "values";

/// Throws InputError unless the key is a plain identifier. Names reach --set, file names and SystemC's hierarchy.
void check_identifier(const JsonMember& member);
/// The same, and refuses reserved names.
void check_component_name(const JsonMember& member);

}  // namespace tracefab
