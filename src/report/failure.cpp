#include "report/failure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/json_writer.hpp"
#include "host/lists.hpp"
#include "report/json/report_json.hpp"
#include "text/wording.hpp"

namespace tracefab {

std::vector<RunFailure> failures_of(const RunReport& report) {
    auto reasons = list_of(report.failures, [](const std::string& text) { return RunFailure{"software", text}; });
    for (const ExpectationResult& result : report.expectations) {
        if (!result.passed) {
            const std::string line = expected_against_actual(result);
            reasons.push_back({result.path, line.substr(printable(result.place.text() + ": ").size()), line});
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
            const std::string actual = one_line_json(mishap.actual);
            const std::string text =
                fmt::format("{}: expected {}, actual {}", mishap.path, one_line_json(mishap.usual), actual);
            reasons.push_back({mishap.path, text,
                               fmt::format(R"({} (if that is meant, expect "{}": {}))", text, mishap.path, actual)});
        }
    }
    if (report.verdict && report.verdict->failure) {
        reasons.push_back({"verify", "verify: " + printable(*report.verdict->failure)});
    }
    return reasons;
}

std::vector<std::string> reasons_to_fail(const RunReport& report) {
    return list_of(failures_of(report), &RunFailure::line);
}

}  // namespace tracefab
