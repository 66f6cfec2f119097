#include "report/sections/script_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "text/wording.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab {
namespace {

constexpr std::size_t most_findings_shown = 10;

/// report.json must not depend on where the script is.
std::string without_folder(const Place& place) {
    return std::filesystem::path(place.text()).filename().string();
}

Json finding_json(const script::Finding& finding) {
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

std::string finding_text(const script::Finding& finding) {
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

std::string finding_lines(std::string_view label, const script::FindingList& list) {
    std::string text;
    const std::size_t shown = std::min(list.first.size(), most_findings_shown);
    for (std::size_t index = 0; index < shown; ++index) {
        text += labelled(label, finding_text(list.first[index]));
    }
    return list.count == shown ? text : text + labelled(label, "and " + grouped(list.count - shown) + " more");
}

}  // namespace

Json script_json(const script::Findings& findings) {
    // In the order of script::Ending.
    static constexpr std::array endings{"end", "limit", "max_steps", "hang"};
    Json root = Json::object().add("steps", findings.steps).add("ended_by", endings[raw(findings.ending)]);
    Json counts = Json::object();
    for (const auto& [key, list] : {std::pair{"reads", &findings.reads},
                                    {"timeouts", &findings.timeouts},
                                    {"failures", &findings.failures},
                                    {"unfinished", &findings.unfinished}}) {
        Json entries = Json::array();
        for (const script::Finding& finding : list->first) {
            entries.push(finding_json(finding));
        }
        root.add(key, entries);
        counts.add(key, list->count);
    }
    return root.add("counts", counts);
}

std::string script_lines(const script::Findings& findings) {
    std::string bound;
    if (findings.ending == script::Ending::StepLimit) {
        bound = labelled("Limit",
                         "after " + counted(findings.steps, "step") + R"(; for more, set "max_steps" in the script)");
    } else if (findings.ending == script::Ending::TimeLimit) {
        bound = labelled("Limit", "of simulated time; --limit sets it");
    }
    return finding_lines("Read", findings.reads) + finding_lines("Went on", findings.timeouts) +
           finding_lines("FAILED", findings.failures) + finding_lines("Stopped in", findings.unfinished) + bound;
}

std::vector<std::string> failure_texts(const script::Findings& findings) {
    std::vector<std::string> texts;
    std::ranges::transform(findings.failures.first, std::back_inserter(texts), finding_text);
    return texts;
}

}  // namespace tracefab
