#include "text/xml_text.hpp"

#include <algorithm>
#include <array>

namespace tracefab {
namespace {

struct Utf8Form {
    unsigned char least_lead;
    char32_t least_code;
};

/// The length of the UTF-8 character at the start of the text, or 0 if it is broken or XML 1.0 forbids it.
std::size_t xml_character_length(std::string_view text) {
    static constexpr std::array<Utf8Form, 4> forms{{{0x00, ' '}, {0xc0, 0x80}, {0xe0, 0x800}, {0xf0, 0x10000}}};
    const auto lead = static_cast<unsigned char>(text.front());
    const std::size_t length = std::ranges::count_if(forms, [lead](Utf8Form form) { return lead >= form.least_lead; });
    if (length > text.size() || (length == 1 && lead >= 0x7f)) {
        return 0;
    }
    char32_t code = lead - forms[length - 1].least_lead;
    for (const unsigned char next : text.substr(1, length - 1)) {
        if (next < 0x80 || next >= 0xc0) {
            return 0;
        }
        code = code * 64 + (next - 0x80);
    }
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    const bool is_character = code != 0xfffe && code != 0xffff && code <= 0x10ffff && !is_surrogate;
    return is_character && code >= forms[length - 1].least_code ? length : 0;
}

std::string with_entities(std::string_view text, std::string_view line_break) {
    std::string escaped;
    while (!text.empty()) {
        const std::size_t length = xml_character_length(text);
        switch (text.front()) {
            case '&': escaped += "&amp;"; break;
            case '<': escaped += "&lt;"; break;
            case '>': escaped += "&gt;"; break;
            case '"': escaped += "&quot;"; break;
            case '\t': escaped += "&#9;"; break;
            case '\r': escaped += "&#13;"; break;
            case '\n': escaped += line_break; break;
            default: escaped += length == 0 ? "\ufffd" : text.substr(0, length);
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return escaped;
}

}  // namespace

std::string xml_text(std::string_view text) {
    return with_entities(text, "\n");
}

std::string xml_attribute(std::string_view text) {
    return with_entities(text, "&#10;");
}

}  // namespace tracefab
