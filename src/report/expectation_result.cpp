#include "report/expectation_result.hpp"

#include <fmt/format.h>

#include "config/json_writer.hpp"
#include "text/wording.hpp"

namespace tracefab {

std::string expected_against_actual(const ExpectationResult& result) {
    return printable(fmt::format("{}: {}: expected {}, actual {}{}", result.place.text(), result.path,
                                 one_line_json(result.expected), one_line_json(result.actual),
                                 result.note.empty() ? "" : " (" + result.note + ")"));
}

Json expectations_json(std::span<const ExpectationResult> results) {
    return Json::array_of(results, [](const ExpectationResult& result) {
        Json entry = Json::object()
                         .add("path", result.path)
                         .add("expected", result.expected)
                         .add("actual", result.actual)
                         .add("passed", result.passed);
        return result.note.empty() ? entry : entry.add("note", result.note);
    });
}

}  // namespace tracefab
