#include "software/guest/selftests/cases.hpp"

#include <algorithm>
#include <optional>
#include <sstream>
#include <utility>

namespace tracefab::guest {
namespace {

using Result = SelftestCase::Result;

/// What follows the mark, which may come after a line that a test left open.
std::optional<std::string> after(const std::string& line, std::string_view mark) {
    const std::size_t found = line.find(mark);
    return found != std::string::npos ? std::optional(line.substr(found + mark.size())) : std::nullopt;
}

std::string last_line_of(const std::string& text) {
    const std::string lines = text.substr(0, text.find_last_not_of('\n') + 1);
    return lines.substr(lines.rfind('\n') + 1);
}

/// The statuses are those of `perf test`.
void end_script(SelftestCase whole, const std::string& status, std::vector<SelftestCase>& cases) {
    const bool has_failure = std::ranges::count(cases, Result::Failed, &SelftestCase::result) != 0;
    if (has_failure || (status == "0" && !cases.empty())) {
        return;
    }
    whole.result = status == "0" ? Result::Passed : (status == "2" && cases.empty() ? Result::Skipped : Result::Failed);
    if (whole.result != Result::Passed) {
        whole.message = whole.output.empty() ? "it exited with status " + status : last_line_of(whole.output);
    }
    cases.push_back(whole);
}

std::vector<SelftestCase> cases_of(const SelftestScript& script, const std::string& transcript) {
    const SelftestCase blank{script.name(), script.path};
    SelftestCase next = blank;
    const std::optional<std::string> own_part = after(transcript, "## test " + script.path.string() + "\n");
    if (!own_part) {
        next.result = script.why_left_out.empty() ? Result::Failed : Result::Skipped;
        next.message = script.why_left_out.empty() ? "the guest ended before it" : script.why_left_out;
        return {next};
    }
    std::vector<SelftestCase> cases;
    std::istringstream lines(*own_part);
    for (std::string line; std::getline(lines, line);) {
        if (const auto status = after(line, "## exit ")) {
            end_script(next, *status, cases);
            return cases;
        }
        if (const auto recording = after(line, "## recording ")) {
            next.recordings.emplace_back(*recording);
        } else if (line.ends_with(": PASS") || line.ends_with(": FAIL")) {
            next.name += ": " + line.substr(0, line.rfind(':'));
            next.result = line.ends_with("PASS") ? Result::Passed : Result::Failed;
            if (next.result == Result::Failed) {
                const std::string step = last_line_of(next.output);
                next.message = "its last step was: " + step.substr(0, step.find_last_not_of(':') + 1);
            }
            cases.push_back(std::exchange(next, blank));
        } else {
            next.output += line + '\n';
        }
    }
    next.message = "the guest ended during it";
    cases.push_back(next);
    return cases;
}

}  // namespace

std::vector<SelftestCase> cases_in(const std::string& transcript, std::span<const SelftestScript> scripts) {
    std::vector<SelftestCase> cases;
    for (const SelftestScript& script : scripts) {
        std::ranges::move(cases_of(script, transcript), std::back_inserter(cases));
    }
    return cases;
}

}  // namespace tracefab::guest
