#include "text/xml_text.hpp"

#include <utf8.h>

#include <iterator>

#include "text/utf8.hpp"

namespace tracefab {
namespace {

bool is_shown_by_xml(char32_t code) {
    return code >= ' ' && code != 0x7f && code != 0xfffe && code != 0xffff;
}

std::string with_entities(std::string_view text, std::string_view line_break) {
    const std::string valid = valid_utf8(text);
    std::string escaped;
    for (auto next = valid.begin(); next != valid.end();) {
        switch (const char32_t code = utf8::unchecked::next(next)) {
            case '&': escaped += "&amp;"; break;
            case '<': escaped += "&lt;"; break;
            case '>': escaped += "&gt;"; break;
            case '"': escaped += "&quot;"; break;
            case '\t': escaped += "&#9;"; break;
            case '\r': escaped += "&#13;"; break;
            case '\n': escaped += line_break; break;
            default: utf8::append(is_shown_by_xml(code) ? code : U'\ufffd', std::back_inserter(escaped));
        }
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
