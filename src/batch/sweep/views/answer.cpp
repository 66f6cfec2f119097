#include "batch/sweep/views/answer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "batch/sweep/views/summary.hpp"
#include "host/lists.hpp"
#include "text/wording.hpp"

namespace tracefab::html {
namespace {

std::string where_it_passes(const sweep::Finding& finding) {
    using Kind = sweep::Finding::Kind;
    switch (finding.kind) {
        case Kind::HoldsFrom: return "from " + finding.holds_at->label;
        case Kind::HoldsUpTo: return "up to " + finding.holds_at->label;
        case Kind::HoldsThroughout: return "at every sample from " + finding.holds_at->label;
        case Kind::NeverHolds: return "at no sample";
        case Kind::Undecided: break;
    }
    return "at values not yet known";
}

Markup left_cell(std::string_view text) {
    return Markup(R"(<td style="text-align:left">{}</td>)", text);
}

Markup left_heading(std::string_view text) {
    return Markup(R"(<th style="text-align:left">{}</th>)", text);
}

}  // namespace

std::string answer_headline(const sweep::Results& results) {
    constexpr std::size_t most_listed = 5;
    const std::vector<sweep::Finding>& findings = results.findings;
    const std::string& path = results.paths.back();
    if (findings.size() == 1) {
        return "Found: " + brief(sweep::finding_text(path, findings.front()));
    }
    if (findings.size() > most_listed) {
        const auto answered =
            std::ranges::count_if(findings, [](const auto& each) { return each.holds_at.has_value(); });
        return fmt::format("Found: a value of {} that passes, in {} of {} searches", brief(path), grouped(answered),
                           grouped(findings.size()));
    }
    const auto answers = list_of(findings, [&](const sweep::Finding& finding) {
        // The first names the other paths for all.
        const std::string others = &finding == &findings.front()
                                       ? sweep::assignments(results.paths, finding.values)
                                       : fmt::to_string(fmt::join(list_of(finding.values, &sweep::Value::label), ", "));
        return where_it_passes(finding) + " with " + brief(others);
    });
    return fmt::format("Found: {} passes {}", brief(path), fmt::join(answers, "; "));
}

Markup answer_table(const sweep::Results& results) {
    constexpr std::size_t most_rows = 256;
    if (results.findings.empty()) {
        return {};
    }
    Markup headings;
    for (const std::string& path : results.paths) {
        headings += left_heading(brief(path) + (&path == &results.paths.back() ? " passes" : ""));
    }
    Markup rows("<tr>{}{}{}</tr>", headings, left_heading("It fails at"), left_heading("Because"));
    const std::size_t shown = std::min(results.findings.size(), most_rows);
    for (const sweep::Finding& finding : std::span(results.findings).first(shown)) {
        Markup cells;
        for (const sweep::Value& value : finding.values) {
            cells += left_cell(brief(value.label));
        }
        rows += Markup("<tr>{}{}{}{}</tr>", cells, left_cell(where_it_passes(finding)),
                       left_cell(finding.nearest_failure.value_or(sweep::Value{}).label),
                       left_cell(brief(sweep::unmet_text(finding.failed))));
    }
    Markup table(R"(<table id="answer">{}</table>)", rows);
    if (shown < results.findings.size()) {
        table +=
            Markup(R"(<p class="note">{} more are in results.json.</p>)", grouped(results.findings.size() - shown));
    }
    return table;
}

}  // namespace tracefab::html
