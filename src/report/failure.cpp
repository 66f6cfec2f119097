#include "report/failure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/json_writer.hpp"
#include "report/json/report_json.hpp"
#include "text/wording.hpp"

namespace tracefab {

std::vector<std::string> reasons_to_fail(const RunReport& report) {
    std::vector<std::string> reasons = report.failures;
    for (const ExpectationResult& result : report.expectations) {
        if (!result.passed) {
            reasons.push_back(expected_against_actual(result));
        }
    }
    std::vector<Mishap> mishaps = report.mishaps;
    if (report.outcome != Outcome::Finished) {
        mishaps.push_back({"outcome", "finished", *report_tree(report, false).find("outcome")});
    }
    for (const Mishap& mishap : mishaps) {
        // {"not": "hang"} holds for a limit, but does not name it.
        const auto names_it = [&mishap](const ExpectationResult& result) {
            return result.path == mishap.path &&
                   (mishap.actual.kind() != Json::Kind::String || result.expected.kind() == Json::Kind::String);
        };
        if (std::ranges::none_of(report.expectations, names_it)) {
            reasons.push_back(fmt::format(R"({0}: expected {1}, actual {2} (if that is meant, expect "{0}": {2}))",
                                          mishap.path, one_line_json(mishap.usual), one_line_json(mishap.actual)));
        }
    }
    if (report.verdict && report.verdict->failure) {
        reasons.push_back("verify: " + printable(*report.verdict->failure));
    }
    return reasons;
}

}  // namespace tracefab
