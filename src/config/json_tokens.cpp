#include "config/json_tokens.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/json_syntax.hpp"

namespace tracefab {
namespace {

std::size_t length_through(std::string_view text, std::string_view closer) {
    const std::size_t found = text.find(closer, 2);
    return found == std::string_view::npos ? text.size() : found + closer.size();
}

/// The length of the blank or the comment that starts the text, or 0.
std::size_t gap_length(std::string_view text) {
    if (text.starts_with("//")) {
        return std::min(text.find_first_of("\r\n"), text.size());
    }
    if (text.starts_with("/*")) {
        return length_through(text, "*/");
    }
    return std::min(text.find_first_not_of(" \t\r\n"), text.size());
}

std::size_t token_length(std::string_view text) {
    if (text.front() != '"') {
        return std::clamp<std::size_t>(text.find_first_of("{}[],:\"/ \t\r\n"), 1, text.size());
    }
    std::size_t length = 1;
    while (length < text.size() && text[length] != '"') {
        length += text[length] == '\\' ? 2 : 1;
    }
    return std::min(length + 1, text.size());
}

bool continues_a_character(char byte) {
    return (static_cast<unsigned char>(byte) >> 6U) == 0b10;
}

}  // namespace

std::vector<JsonToken> locate_tokens(std::string_view text, const Place& file) {
    std::vector<JsonToken> tokens;
    JsonToken here;
    while (here.offset < text.size()) {
        const std::string_view rest = text.substr(here.offset);
        std::size_t length = gap_length(rest);
        if (length == 0) {
            length = token_length(rest);
            tokens.push_back({here.offset, here.line, here.column, rest.front()});
        }
        if (tokens.size() > max_json_tokens) {
            throw file.error(fmt::format("has more than {} tokens, which is the limit", max_json_tokens));
        }
        for (const char byte : rest.substr(0, length)) {
            if (byte == '\0') {  // The parser would take it for the end of the text.
                throw file.at(here.line, here.column).error("a zero byte is not JSON; save the file as UTF-8 text");
            }
            ++here.offset;
            if (byte == '\n') {
                ++here.line;
                here.column = 1;
            } else if (!continues_a_character(byte)) {
                ++here.column;
            }
        }
    }
    tokens.push_back(here);
    return tokens;
}

}  // namespace tracefab
