#include "expect/text_pattern.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "text/wording.hpp"

namespace tracefab {
namespace {

/// Respells the forms that mean one thing to grep -E and another to RE2.
std::string in_re2_syntax(re2::StringPiece rest) {
    static const RE2 part_form(R"((?s)(\[\^?\]?(?:\[:\w+:\]|\[[.=].[.=]\]|[^\]])*\]|\\.|\{,\d|.))", RE2::Latin1);
    static const std::map<std::string, std::string> anchors{
        {R"(\<)", R"(\b)"}, {R"(\>)", R"(\b)"}, {R"(\`)", "^"}, {R"(\')", "$"}};
    std::string pattern;
    int open_groups = 0;
    for (std::string part; RE2::Consume(&rest, part_form, &part); pattern += part) {
        if (part.starts_with('[')) {
            RE2::GlobalReplace(&part, R"(\\)", R"(\\\\)");
            RE2::GlobalReplace(&part, R"(\[[.=]([[:alnum:]])[.=]\])", R"(\1)");
            RE2::GlobalReplace(&part, R"(\[[.=]\\?(.)[.=]\])", R"(\\\1)");
        } else if (part.starts_with("{,")) {
            part.insert(1, "0");
        } else if (part == ")" && open_groups == 0) {
            part = R"(\))";
        } else if (part == "(" || part == ")") {
            open_groups += part == "(" ? 1 : -1;
        } else if (anchors.contains(part)) {
            part = anchors.at(part);
        }
    }
    return pattern;
}

}  // namespace

TextPattern::TextPattern(const Json& pattern) {
    RE2::Options options(RE2::Latin1);
    options.set_dot_nl(true);
    options.set_log_errors(false);
    compiled_ = std::make_shared<RE2>(in_re2_syntax(pattern.string()), options);
    if (!compiled_->ok() || pattern.string().empty()) {
        throw pattern.error(fmt::format(R"(this is no regular expression ({}); for plain text use "contains")",
                                        compiled_->ok() ? "it is empty" : printable(compiled_->error())));
    }
}

bool TextPattern::is_found_in(const std::string& text) const {
    return RE2::PartialMatch(text, *compiled_);
}

}  // namespace tracefab
