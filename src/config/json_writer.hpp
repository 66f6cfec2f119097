#pragma once

#include <string>

#include "config/json.hpp"

namespace tracefab {

/// Strict JSON in the tree's order, ending in a newline. A short list or object of plain values takes one line.
std::string json_text(const Json& value);

}  // namespace tracefab
