#include "text/table.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/wording.hpp"

namespace tracefab {

std::vector<std::string> aligned(const TextTable& rows) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::vector<std::string> lines;
    for (const auto& row : rows) {
        std::string& line = lines.emplace_back();
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += fmt::format("{:{}}", printable(row[column]), widths[column] + 2);
        }
        line.erase(line.find_last_not_of(' ') + 1);
    }
    return lines;
}

std::string lines_text(const std::vector<std::string>& lines, std::string_view indent) {
    std::string text;
    for (const std::string& line : lines) {
        text += fmt::format("{}{}\n", line.empty() ? "" : indent, line);
    }
    return text;
}

}  // namespace tracefab
