#pragma once

#include <string>

namespace tracefab::cli {

/// Text for standard output. On a terminal, the labels of lines with good or bad news are in colour.
std::string with_colour(const std::string& text);

}  // namespace tracefab::cli
