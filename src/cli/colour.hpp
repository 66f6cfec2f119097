#pragma once

#include <string>

namespace tracefab::cli {

/// Text for standard output. It keeps its marks of good and bad news only on a terminal that wants colour.
std::string with_colour(const std::string& text);

}  // namespace tracefab::cli
