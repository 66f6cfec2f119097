// JSON Schemas for editors, made from the declarations of keys and parameters.
#pragma once

#include <vector>

#include "config/json.hpp"
#include "platform/component_type.hpp"
#include "platform/views/reference.hpp"

namespace tracefab {

/// Those of the Linux model, by owner.
std::vector<ExtraParameters> software_parameters();

/// They know names, meanings and choices. Quantities have too many spellings, so only tracefab checks those.
Json platform_schema(ComponentTypes table);
Json config_schema();

}  // namespace tracefab
