#include "report/failure.hpp"

#include <fmt/core.h>

#include "config/json_writer.hpp"
#include "report/json/report_json.hpp"
#include "text/wording.hpp"

namespace tracefab {

std::vector<std::string> reasons_to_fail(const RunReport& report) {
    std::vector<std::string> reasons = report.failures;
    bool outcome_is_judged = report.outcome == Outcome::Finished;
    for (const ExpectationResult& result : report.expectations) {
        if (!result.passed) {
            reasons.push_back(expected_against_actual(result));
        }
        // {"not": "hang"} holds for a limit, but does not name it.
        outcome_is_judged |= result.path == "outcome" && result.expected.kind() == Json::Kind::String;
    }
    if (!outcome_is_judged) {
        reasons.push_back(
            fmt::format(R"(outcome: expected "finished", actual {0} (if that is meant, expect "outcome": {0}))",
                        one_line_json(*report_tree(report, false).find("outcome"))));
    }
    if (report.verdict && report.verdict->failure) {
        reasons.push_back("verify: " + printable(*report.verdict->failure));
    }
    return reasons;
}

}  // namespace tracefab
