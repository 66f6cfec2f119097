// Reading the "components" object of a platform.
#pragma once

#include <span>

#include "config/json.hpp"
#include "platform/description/description.hpp"
#include "platform/description/values.hpp"
#include "text/names.hpp"

namespace tracefab {

/// Fills in the components, with the settings applied and the missing system components supplied.
/// The clocks must have been read.
void read_components(const Json& object, std::span<const Setting> settings, NamedValues& values,
                     PlatformDescription& platform);

/// Whether files and settings may give the parameter. The others follow from the rest of the description.
bool is_settable(const ParameterInfo& info);

/// The keys of a component that a setting can change.
Names settable_keys(const ComponentType& type);

Names component_names(const PlatformDescription& platform);

}  // namespace tracefab
