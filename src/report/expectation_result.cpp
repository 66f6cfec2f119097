#include "report/expectation_result.hpp"

#include <fmt/format.h>

#include <vector>

#include "config/json_syntax.hpp"
#include "report/wording.hpp"

namespace tracefab {

std::string one_line_json(const Json& value) {
    std::vector<std::string> items;
    switch (value.kind()) {
        case Json::Kind::Null: return "null";
        case Json::Kind::String: return json_string(value.string());
        case Json::Kind::Array:
            for (const Json& element : value.elements()) {
                items.push_back(one_line_json(element));
            }
            return fmt::format("[{}]", fmt::join(items, ", "));
        case Json::Kind::Object:
            for (const JsonMember& member : value.members()) {
                items.push_back(json_string(member.key) + ": " + one_line_json(member.value));
            }
            return fmt::format("{{{}}}", fmt::join(items, ", "));
        default: return value.scalar();
    }
}

std::string expected_against_actual(const ExpectationResult& result) {
    return printable(fmt::format("{}: {}: expected {}, actual {}{}", result.place.text(), result.path,
                                 one_line_json(result.expected), one_line_json(result.actual),
                                 result.note.empty() ? "" : " (" + result.note + ")"));
}

Json expectations_json(std::span<const ExpectationResult> results) {
    Json list = Json::array();
    for (const ExpectationResult& result : results) {
        Json entry = Json::object()
                         .add("path", result.path)
                         .add("expected", result.expected)
                         .add("actual", result.actual)
                         .add("passed", result.passed);
        list.push(result.note.empty() ? entry : entry.add("note", result.note));
    }
    return list;
}

}  // namespace tracefab
