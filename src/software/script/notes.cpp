#include "software/script/notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "software/bare/turns.hpp"
#include "software/findings.hpp"
#include "text/wording.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab::script {
namespace {

/// report.json must not depend on where the script is.
std::string without_folder(const Place& place) {
    return std::filesystem::path(place.text()).filename().string();
}

Json finding_json(const Finding& finding) {
    Json entry = Json::object().add("place", without_folder(finding.origin.place));
    const auto add_text = [&entry](std::string_view key, const std::string& text) {
        if (!text.empty()) {
            entry.add(key, text);
        }
    };
    const auto add_bits = [&](std::string_view key, std::optional<std::uint64_t> bits) {
        add_text(key, bits ? hex_text(*bits) : "");
    };
    add_text("called_from", finding.origin.call ? without_folder(*finding.origin.call) : "");
    entry.add("time_ns", whole_nanoseconds(finding.time)).add("cpu", raw(finding.cpu));
    add_text("target", finding.target);
    add_text("name", finding.name);
    add_bits("mask", finding.mask);
    add_bits("expected", finding.expected);
    add_bits("actual", finding.actual);
    add_text("text", finding.text);
    return entry;
}

std::string finding_text(const Finding& finding) {
    std::string what = finding.target;
    if (finding.expected) {
        what += fmt::format(": expected {:#x}{}, actual {:#x}", *finding.expected,
                            finding.mask ? " under the mask " + hex_text(*finding.mask) : "", *finding.actual);
    } else if (finding.actual) {
        what += " is " + hex_text(*finding.actual);
    }
    what += (what.empty() || finding.text.empty() ? "" : "; ") + finding.text;
    return printable(fmt::format("{}: CPU {} at {}{}{}", finding.origin.place.text(), raw(finding.cpu),
                                 rounded_time(finding.time), what.empty() ? "" : ": " + what,
                                 finding.origin.call ? " (called from " + finding.origin.call->text() + ")" : ""));
}

std::string finding_lines(std::string_view label, const FindingList& list) {
    constexpr std::size_t most_shown = 10;
    std::string text;
    const std::size_t shown = std::min(list.first.size(), most_shown);
    for (std::size_t index = 0; index < shown; ++index) {
        text += labelled(label, finding_text(list.first[index]));
    }
    return list.count == shown ? text : text + labelled(label, "and " + grouped(list.count - shown) + " more");
}

Json notes_json(const Notes& notes, const bare::Turns& turns) {
    // In the order of bare::Ending.
    static constexpr std::array endings{"end", "limit", "max_steps", "hang"};
    Json root = Json::object().add("steps", turns.steps()).add("ended_by", endings[raw(turns.ending())]);
    Json counts = Json::object();
    for (const auto& [key, list] : {std::pair{"reads", &notes.reads},
                                    {"timeouts", &notes.timeouts},
                                    {"failures", &notes.failures},
                                    {"unfinished", &notes.unfinished}}) {
        root.add(key, Json::array_of(list->first, finding_json));
        counts.add(key, list->count);
    }
    return root.add("counts", counts);
}

std::string limit_line(const bare::Turns& turns) {
    if (turns.ending() == bare::Ending::StepLimit) {
        return labelled(doubtful_news("Limit"),
                        "after " + counted(turns.steps(), "step") + R"(; for more, set "max_steps" in the script)");
    }
    return turns.ending() == bare::Ending::TimeLimit
               ? labelled(doubtful_news("Limit"), "of simulated time; --limit sets it")
               : "";
}

}  // namespace

void Notes::enter_in(Findings& findings, const bare::Turns& turns) const {
    findings.section = {.key = "script", .value = notes_json(*this, turns)};
    findings.lines = finding_lines("Read", reads) + finding_lines("Went on", timeouts) +
                     finding_lines(bad_news("FAILED"), failures) + finding_lines("Stopped in", unfinished) +
                     limit_line(turns);
    std::ranges::transform(failures.first, std::back_inserter(findings.failures), finding_text);
    if (failures.count != 0) {
        findings.headline = "The script failed: ";
        findings.headline_cause = findings.failures.front();
    }
}

}  // namespace tracefab::script
