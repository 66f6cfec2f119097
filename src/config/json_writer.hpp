#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "config/json.hpp"

namespace tracefab {

/// Strict JSON in the tree's order, ending in a newline. A short list or object of plain values takes one line.
std::string json_text(const Json& value);

/// JSON without line breaks.
std::string one_line_json(const Json& value);

/// A list of objects that is too long to hold as a tree.
struct LongList {
    std::string_view key;
    std::size_t size = 0;
    std::function<Json(std::size_t index)> element;
};

/// Writes, piece by piece, the json_text() that `object` would have if its member `list.key` were that list.
void stream_json(const Json& object, const LongList& list, const std::function<void(std::string_view)>& write);

}  // namespace tracefab
