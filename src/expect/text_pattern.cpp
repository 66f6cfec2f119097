#include "expect/text_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <string_view>

namespace tracefab {
namespace {

constexpr std::size_t longest_pattern = 200;
constexpr std::uint64_t most_counted_repeats = 200;

/// The length of the "[...]" at the start of the text, in which "]" may come first or end a class such as [:digit:].
std::size_t bracket_length(std::string_view text) {
    std::size_t end = text.starts_with("[^") ? 2 : 1;
    for (const std::size_t first = end; end < text.size() && (text[end] != ']' || end == first); ++end) {
        if (text.substr(end).starts_with("[:")) {
            end = std::min(text.find(":]", end), text.size()) + 1;
        }
    }
    return end + 1;
}

/// The last number in "{2}", "{2,}" or "{2,5}".
std::uint32_t repeat_bound(std::string_view braces) {
    const std::string_view digits = braces.substr(0, braces.find_last_not_of(",}") + 1);
    std::uint32_t bound = UINT32_MAX;
    std::from_chars(digits.data() + digits.find_last_of("{,") + 1, digits.data() + digits.size(), bound);
    return bound;
}

void refuse_costly_forms(const Json& pattern) {
    std::string_view rest = pattern.string();
    if (rest.empty() || rest.size() > longest_pattern || rest.find('\0') != std::string_view::npos) {
        throw pattern.error(fmt::format("a pattern has 1 to {} characters, and no NUL", longest_pattern));
    }
    const auto is_repeat = [](char letter) { return std::string_view("*+?{").find(letter) != std::string_view::npos; };
    std::uint64_t repeats = 0;
    for (char previous = 0; !rest.empty();) {
        const char first = rest.front();
        std::size_t length = 1;
        if (first == '\\') {
            length = 2;
            if (rest.size() > 1 && std::isalnum(static_cast<unsigned char>(rest[1])) != 0) {
                throw pattern.error(fmt::format("POSIX patterns have no {}; use a class such as [0-9] or [[:space:]]",
                                                rest.substr(0, length)));
            }
        } else if (first == '[') {
            length = bracket_length(rest);
        } else if (first == '{') {
            length = std::min(rest.find('}'), rest.size()) + 1;
            repeats += repeat_bound(rest.substr(0, length));
        }
        if (is_repeat(first) && (is_repeat(previous) || (previous == ')' && first != '?'))) {
            throw pattern.error("only one character or [class] can be repeated; a group can take only ?");
        }
        previous = first;
        rest.remove_prefix(std::min(length, rest.size()));
    }
    if (repeats > most_counted_repeats) {
        throw pattern.error(fmt::format("the numbers in {{ }} must add up to {} at most", most_counted_repeats));
    }
}

}  // namespace

TextPattern::TextPattern(const Json& pattern) {
    refuse_costly_forms(pattern);
    auto compiled = std::make_unique<regex_t>();
    if (const int error = regcomp(compiled.get(), pattern.string().c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
        std::array<char, 128> reason{};
        regerror(error, compiled.get(), reason.data(), reason.size());
        throw pattern.error(
            fmt::format(R"(this is no regular expression ({}); for plain text use "contains")", reason.data()));
    }
    compiled_.reset(compiled.release(), [](regex_t* expression) {
        regfree(expression);
        delete expression;
    });
}

bool TextPattern::is_found_in(const std::string& text) const {
    return regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
}

}  // namespace tracefab
