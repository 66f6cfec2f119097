#include "run/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>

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

std::string xml_text(std::string_view text, std::string_view line_break = "\n") {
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

std::string xml_attribute(std::string_view text) {
    return xml_text(text, "&#10;");
}

std::string testcase_xml(const TestResult& result) {
    std::string xml = fmt::format("    <testcase classname=\"tracefab\" name=\"{}\" file=\"{}\">\n",
                                  xml_attribute(result.test.name), xml_attribute(result.test.config.string()));
    if (result.status != TestStatus::Passed) {
        xml += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n",
                           result.status == TestStatus::Failed ? "failure" : "error",
                           xml_attribute(result.reasons.substr(0, result.reasons.find('\n'))),
                           xml_text(result.reasons + result.command));
    }
    if (!result.output.empty()) {
        xml += fmt::format("      <system-out>{}</system-out>\n", xml_text(result.output));
    }
    return xml + "    </testcase>\n";
}

}  // namespace

std::string junit_xml(std::span<const TestResult> results) {
    const auto passes = std::ranges::count(results, TestStatus::Passed, &TestResult::status);
    const auto failures = std::ranges::count(results, TestStatus::Failed, &TestResult::status);
    const std::string totals = fmt::format(R"(name="tracefab" tests="{}" failures="{}" errors="{}")", results.size(),
                                           failures, std::ssize(results) - passes - failures);
    std::string xml =
        fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n", totals);
    for (const TestResult& result : results) {
        xml += testcase_xml(result);
    }
    return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace tracefab
