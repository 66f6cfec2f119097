#include "text/shell_words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "text/wording.hpp"

namespace tracefab {

std::string single_quoted(std::string_view text) {
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? R"('\'')" : std::string(1, letter);
    }
    return word + "'";
}

std::string shell_word(std::string_view text) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("/._-+=,@:").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) {
        return std::string(text);
    }
    if (printable(text) == text) {
        return single_quoted(text);
    }
    std::string word = "$'";
    for (const unsigned char letter : text) {
        const bool is_special = std::iscntrl(letter) != 0 || letter == '\'' || letter == '\\';
        word += is_special ? fmt::format("\\{:03o}", letter) : std::string(1, static_cast<char>(letter));
    }
    return word + "'";
}

std::string command_line(std::span<const std::string> words) {
    std::string line;
    for (const std::string& word : words) {
        line += (line.empty() ? "" : " ") + shell_word(word);
    }
    return line;
}

}  // namespace tracefab
