#include "fuzz/targets/parts.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace tracefab::fuzz {
namespace {

constexpr std::string_view part_separator = "\n--8<--\n";

}  // namespace

Texts split_parts(std::string_view input, std::size_t fewest) {
    Texts parts;
    for (std::size_t end = 0; (end = input.find(part_separator)) != std::string_view::npos;) {
        parts.emplace_back(input.substr(0, end));
        input.remove_prefix(end + part_separator.size());
    }
    parts.emplace_back(input);
    parts.resize(std::max(parts.size(), fewest));
    return parts;
}

std::string join_parts(const Texts& parts) {
    return fmt::to_string(fmt::join(parts, part_separator));
}

}  // namespace tracefab::fuzz
