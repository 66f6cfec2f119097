// The positions of tokens in JSON text, which the parsing library does not report.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "config/place.hpp"

namespace tracefab {

struct JsonToken {
    std::uint32_t offset = 0;
    std::uint32_t line = 1;
    std::uint32_t column = 1;
    char first = '\0';  ///< Its first byte.
};

/// Every token, then one for the end of the text. Broken text is split somehow, and left for the parser to refuse.
std::vector<JsonToken> locate_tokens(std::string_view text, const Place& file);

}  // namespace tracefab
