#include "software/guest/selftests/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "text/wording.hpp"

namespace tracefab::guest {
namespace {

using Result = SelftestCase::Result;

constexpr std::array result_names{"passed", "failed", "skipped"};  // In the order of Result.

std::vector<std::string> flaws_of(const std::string& recording, const Json& section) {
    constexpr std::size_t most_shown = 3;
    std::vector<std::string> texts;
    for (const Json& flaw : section.find("flaws")->elements()) {
        if (flaw.find("file")->string() == recording && texts.size() < most_shown) {
            texts.push_back(flaw.find("text")->string());
        }
    }
    return texts;
}

std::vector<std::string> verdict_on(const std::string& recording, const Findings& findings) {
    const std::vector<Json>& files = findings.section->value.find("files")->elements();
    const Json* file = first_where(files, [&](const Json& each) { return each.find("name")->string() == recording; });
    std::vector<std::string> lines;
    if (file == nullptr) {
        lines.push_back(fmt::format("perf left no {} with trace that can be read", recording));
    } else {
        const std::size_t session = file - files.data();
        const SessionSummary& summary = findings.session_summaries.at(session);
        const std::string whose = fmt::format("{} (session {})", recording, session + 1);
        for (const std::string& loss : summary.losses) {
            lines.push_back(fmt::format("{} lacks {}", whose, loss));
        }
        if (const std::string passed_over = file->find("passed_over")->scalar(); passed_over != "0") {
            lines.push_back(
                fmt::format("perf's snapshots took only {} bytes, and passed over {} that its ring was given",
                            file->find("bytes")->scalar(), passed_over));
        }
        std::ranges::move(flaws_of(recording, findings.section->value), std::back_inserter(lines));
        if (lines.empty()) {
            lines.push_back(summary.why_empty.empty() ? fmt::format("{} has all that was traced, in {} bytes", whose,
                                                                    file->find("bytes")->scalar())
                                                      : fmt::format("{} is empty, since {}", whose, summary.why_empty));
        }
    }
    return lines;
}

std::vector<std::string> misuse_by_kind(const std::vector<Misuse>& entries) {
    std::vector<std::string> lines;
    for (const Misuse& entry : entries) {
        if (&entry == first_where(entries, [&entry](const Misuse& other) { return other.kind == entry.kind; })) {
            const std::uint64_t count =
                sum_of(entries, [&entry](const Misuse& other) { return other.kind == entry.kind ? other.count : 0; });
            lines.push_back(fmt::format("misuse {}, {} during the case. The first at {}.{} in the run: {}",
                                        misuse_names[raw(entry.kind)], counted(count, "time"), entry.component,
                                        entry.register_name, entry.text));
        }
    }
    return lines;
}

Json case_json(const SelftestCase& each) {
    return Json::object()
        .add("name", each.name)
        .add("script", each.script.string())
        .add("result", result_names[raw(each.result)])
        .add("message", each.result == Result::Passed ? Json() : Json(each.message))
        .add("recordings",
             Json::array_of(each.recordings, [](const std::filesystem::path& name) { return name.string(); }))
        .add("verdict", Json::array_of(each.verdict));
}

std::string case_lines(const SelftestCase& each) {
    if (each.result == Result::Passed) {
        return "";
    }
    std::string text = labelled(each.result == Result::Failed ? bad_news("FAILED") : doubtful_news("Skipped"),
                                printable(each.name + ": " + each.message));
    for (const std::string& line : each.verdict) {
        text += labelled("", printable(line));
    }
    return text;
}

}  // namespace

void explain_failures(std::vector<SelftestCase>& cases, const Findings& findings) {
    for (SelftestCase& each : cases) {
        if (each.result != Result::Failed) {
            continue;
        }
        for (const std::filesystem::path& recording : each.recordings) {
            std::ranges::move(verdict_on(recording, findings), std::back_inserter(each.verdict));
        }
        std::ranges::move(misuse_by_kind(each.misuse), std::back_inserter(each.verdict));
    }
}

void enter_selftests(const std::vector<SelftestCase>& cases, Findings& findings) {
    const auto count = [&cases](Result result) { return std::ranges::count(cases, result, &SelftestCase::result); };
    Json section = Json::object();
    for (const Result result : {Result::Passed, Result::Failed, Result::Skipped}) {
        section.add(result_names[raw(result)], count(result));
    }
    findings.section->value.add("selftests", section.add("cases", Json::array_of(cases, case_json)));

    if (count(Result::Failed) != 0) {
        findings.mishaps.push_back({"guest.selftests.failed", 0, count(Result::Failed)});
    } else if (count(Result::Passed) == 0) {
        // The tests skip themselves if the drivers have not probed.
        findings.failures.emplace_back("every selftest was skipped");
    }
    const bool is_well = count(Result::Failed) == 0 && count(Result::Passed) != 0;
    const std::string totals = fmt::format("{} passed, {} failed, {} skipped", count(Result::Passed),
                                           count(Result::Failed), count(Result::Skipped));
    findings.lines += labelled(is_well ? good_news("Selftests") : bad_news("Selftests"), totals);
    for (const SelftestCase& each : cases) {
        findings.lines += case_lines(each);
    }
    if (!is_well && findings.headline.empty()) {
        findings.headline = "Of the selftests, ";
        findings.headline_cause = totals;
    }
}

}  // namespace tracefab::guest
