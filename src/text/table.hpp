#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracefab {

using TextTable = std::vector<std::vector<std::string>>;

/// A line for each row, with its cells in columns and safe to print.
std::vector<std::string> aligned(const TextTable& rows);
/// Each line with a line break, and with the indent unless it is empty.
std::string lines_text(const std::vector<std::string>& lines, std::string_view indent = "");

}  // namespace tracefab
