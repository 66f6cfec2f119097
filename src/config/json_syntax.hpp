// From JSON text to a tree.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "config/json.hpp"

namespace tracefab {

inline constexpr std::size_t max_json_bytes = 16U << 20U;
inline constexpr std::size_t max_json_tokens = 1'000'000;
inline constexpr std::size_t max_json_depth = 64;

/// Accepts comments, trailing commas, a byte order mark, CRLF and UTF-16, and refuses duplicate keys.
/// `source` names the text in errors.
Json parse_json(std::string_view text, const std::string& source);
Json read_json(const std::filesystem::path& path);

/// Whether a file that starts so is meant to hold an object. It may still be broken.
bool starts_like_json_object(std::string_view start);

}  // namespace tracefab
