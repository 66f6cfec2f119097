#include "report/html/markup.hpp"

#include <cmath>

#include "host/binary_file.hpp"
#include "report/html/style.hpp"
#include "text/utf8.hpp"
#include "text/xml_text.hpp"

namespace tracefab::html {

std::string Markup::inserted(std::string_view text) {
    return xml_text(text);
}

std::string Markup::inserted(double coordinate) {
    return fmt::format("{:g}", std::round(coordinate * 10) / 10);
}

std::string brief(std::string_view text, std::size_t most) {
    if (text.size() <= most) {
        return std::string(text);
    }
    while (most > 0 && continues_a_character(text[most])) {
        --most;
    }
    return std::string(text.substr(0, most)) + "\u2026";
}

Markup section(std::string_view heading, const Markup& content) {
    return content.is_empty() ? content : Markup("<section><h2>{}</h2>\n{}</section>\n", heading, content);
}

Markup legend_entry(std::string_view style, std::string_view meaning) {
    return Markup(R"(<span><i class="{}"></i>{}</span> )", style, meaning);
}

void write_page(const std::filesystem::path& file, std::string_view title, const Markup& body) {
    const Markup page(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<title>{}</title>
<style>{}</style></head>
<body>
{}</body></html>
)",
                      title, style_sheet, body);
    write_whole_file(file, bytes_of(page.source()));
}

}  // namespace tracefab::html
