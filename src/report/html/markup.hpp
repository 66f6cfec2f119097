// HTML that cannot take in text unescaped.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace tracefab::html {

class Markup {
public:
    Markup() = default;
    /// Only the literal is markup, and arguments that are Markup. Any other string is text, also within double quotes.
    template <std::size_t Size, class... Arguments>
    explicit Markup(const char (&literal)[Size], const Arguments&... arguments)
        : source_(fmt::format(fmt::runtime(literal), inserted(arguments)...)) {}

    Markup& operator+=(const Markup& more) {
        source_ += more.source_;
        return *this;
    }
    bool is_empty() const { return source_.empty(); }
    const std::string& source() const { return source_; }

private:
    static const std::string& inserted(const Markup& markup) { return markup.source_; }
    static std::string inserted(std::string_view text);
    /// To a tenth of a pixel.
    static std::string inserted(double coordinate);
    static std::string inserted(std::integral auto number) { return std::to_string(number); }

    std::string source_;
};

/// Cuts a text to about that many bytes, at the end of a character.
std::string brief(std::string_view text, std::size_t most = 200);
/// Nothing if the content is empty.
Markup section(std::string_view heading, const Markup& content);
/// A swatch of the style's class, and what it stands for.
Markup legend_entry(std::string_view style, std::string_view meaning);
/// The page needs no script and no other file.
void write_page(const std::filesystem::path& file, std::string_view title, const Markup& body);

}  // namespace tracefab::html
