#include "run/sweep/exact_words.hpp"

#include <fmt/core.h>

#include <cctype>

#include "report/wording.hpp"

namespace tracefab::sweep {
namespace {

std::string exact_word(const std::string& text) {
    if (printable(text) == text) {
        return shell_word(text);
    }
    std::string word = "$'";
    for (const unsigned char letter : text) {
        const bool is_special = std::iscntrl(letter) != 0 || letter == '\'' || letter == '\\';
        word += is_special ? fmt::format("\\{:03o}", letter) : std::string(1, static_cast<char>(letter));
    }
    return word + "'";
}

}  // namespace

std::string command_line(std::span<const std::string> words) {
    std::string line;
    for (const std::string& word : words) {
        line += (line.empty() ? "" : " ") + exact_word(word);
    }
    return line;
}

}  // namespace tracefab::sweep
