#include "batch/sweep/views/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "host/lists.hpp"
#include "text/table.hpp"
#include "text/wording.hpp"

namespace tracefab::sweep {
namespace {

constexpr std::size_t most_lines = 64;
constexpr std::size_t most_map_columns = 32;

std::string shown_measure(const Results& results, const Row& row, std::string_view name) {
    if (!row.result->is_finished()) {
        return "";
    }
    const Json& value = row.result->measures.at(std::ranges::find(results.measures, name) - results.measures.begin());
    return value.kind() == Json::Kind::Null ? "" : value.scalar();
}

/// As it was written, unless that leaves out its unit.
const std::string& with_unit(const Value& value) {
    return value.text.find_first_not_of("0123456789") == std::string::npos ? value.label : value.text;
}

/// Ranges of these units are written as bare numbers.
std::string axis_heading(const Results& results, std::size_t axis) {
    const std::string_view unit = results.units[axis];
    return results.paths[axis] + (unit == "bits" || unit == "cycles" ? fmt::format(" ({})", unit) : "");
}

/// A map has no room to say what its points failed in.
std::string failure_counts(const Results& results) {
    constexpr std::size_t most_paths = 8;
    std::map<std::string, std::size_t> counts;
    for (const Row& row : results.rows) {
        for (const Unmet& unmet : row.result != nullptr ? row.result->failed : std::vector<Unmet>{}) {
            ++counts[unmet.path];
        }
    }
    std::string text;
    std::size_t shown = 0;
    for (const auto& [path, count] : counts) {
        if (++shown <= most_paths) {
            text += labelled("Failed", fmt::format("{}, at {}", printable(path), counted(count, "point")));
        }
    }
    return shown <= most_paths ? text
                               : text + labelled("Failed", fmt::format("{} more, in results.csv", shown - most_paths));
}

/// Empty if it is too large to read.
std::string outcome_map(const Results& results) {
    const std::size_t seeds = std::max<std::size_t>(results.seeds, 1);
    TextTable table{{axis_heading(results, 0) + " \\ " + axis_heading(results, 1)}};
    for (std::size_t index = 0; index < results.rows.size(); index += seeds) {
        const std::vector<Value>& values = results.rows[index].values;
        if (table.size() == 1 || table.back().front() != values[0].text) {
            table.push_back({values[0].text});
        }
        if (table.size() == 2) {
            table.front().push_back(values[1].text);
        }
        table.back().push_back(map_cell(results, std::span(results.rows).subspan(index, seeds)));
    }
    if (table.size() > most_lines + 1 || table.front().size() > most_map_columns + 1) {
        return "";
    }
    return lines_text(aligned(table)) + "ok: finished and lost no trace   *: did not pass\n";
}

std::vector<std::string> table_headings(const Results& results, const std::vector<std::string>& measures) {
    std::vector<std::string> headings;
    headings.reserve(results.paths.size());
    for (std::size_t axis = 0; axis < results.paths.size(); ++axis) {
        headings.push_back(axis_heading(results, axis));
    }
    if (results.seeds != 0) {
        headings.emplace_back("seed");
    }
    headings.emplace_back("status");
    headings.insert(headings.end(), measures.begin(), measures.end());
    if (std::ranges::any_of(results.rows,
                            [](const Row& row) { return row.result != nullptr && !row.result->failed.empty(); })) {
        headings.emplace_back("failed");
    }
    return headings;
}

std::string point_table(const Results& results) {
    std::vector<std::string> shown{"outcome", "bytes.lost", "instructions.dropped"};
    shown.insert(shown.end(), results.measures.begin() + standard_measures.size(), results.measures.end());
    TextTable table{table_headings(results, shown)};
    std::size_t left_out = 0;
    for (const Row& row : results.rows) {
        if (row.result == nullptr || table.size() > most_lines) {
            left_out += row.result != nullptr ? 1 : 0;
            continue;
        }
        std::vector<std::string>& line = table.emplace_back(list_of(row.values, &Value::text));
        if (results.seeds != 0) {
            line.push_back(std::to_string(row.seed));
        }
        line.emplace_back(status_names.at(raw(row.result->status)));
        for (const std::string& name : shown) {
            line.push_back(shown_measure(results, row, name));
        }
        line.push_back(unmet_text(row.result->failed));
    }
    if (table.size() == 1) {
        return "";
    }
    return lines_text(aligned(table)) +
           (left_out == 0 ? "" : fmt::format("and {} more in results.csv\n", grouped(left_out)));
}

std::string totals(const Results& results) {
    const auto has = [](TestStatus status) {
        return [status](const Row& row) { return row.result != nullptr && row.result->status == status; };
    };
    const auto count = [&](TestStatus status) { return std::ranges::count_if(results.rows, has(status)); };
    const std::size_t missing = std::ranges::count(results.rows, nullptr, &Row::result);
    std::string text;
    for (const auto& [label, status] : {std::pair{"Error", TestStatus::BadInput}, {"Crash", TestStatus::Crashed}}) {
        if (const auto first = std::ranges::find_if(results.rows, has(status)); first != results.rows.end()) {
            text += labelled(label, printable(first->result->reason)) + labelled("Repeat it", first->command);
        }
    }
    return text +
           labelled("Points",
                    fmt::format("{}: {} passed, {} failed, {}, {} crashed{}", grouped(results.rows.size()),
                                grouped(count(TestStatus::Passed)), grouped(count(TestStatus::Failed)),
                                counted(count(TestStatus::BadInput), "error"), grouped(count(TestStatus::Crashed)),
                                missing == 0 ? "" : ", " + grouped(missing) + " not run yet"));
}

}  // namespace

std::string outcome_word(const Results& results, const Row& row) {
    if (row.result == nullptr) {
        return "-";
    }
    if (!row.result->is_finished()) {
        return std::string(status_names.at(raw(row.result->status)));
    }
    if (std::string outcome = shown_measure(results, row, "outcome"); outcome != "finished") {
        return outcome;
    }
    const auto is_some = [&](std::string_view name) { return shown_measure(results, row, name) != "0"; };
    return is_some("bytes.lost") || is_some("instructions.dropped") || is_some("gap_totals.count") ? "loss" : "ok";
}

std::size_t worst_outcome(const Results& results, std::span<const Row> seeds) {
    std::size_t worst = 0;
    for (const Row& row : seeds) {
        worst = std::max<std::size_t>(
            worst, std::ranges::find(outcome_words, outcome_word(results, row)) - outcome_words.begin());
    }
    return worst;
}

std::string map_cell(const Results& results, std::span<const Row> seeds) {
    const std::string worst(outcome_words.at(worst_outcome(results, seeds)));
    const std::size_t count =
        std::ranges::count_if(seeds, [&](const Row& row) { return outcome_word(results, row) == worst; });
    const bool some_failed = std::ranges::any_of(
        seeds, [](const Row& row) { return row.result != nullptr && row.result->status == TestStatus::Failed; });
    return worst + (some_failed ? "*" : "") + (count == seeds.size() ? "" : fmt::format(":{}/{}", count, seeds.size()));
}

std::string finding_text(const std::string& path, const Finding& finding) {
    const std::string holds = path + "=" + with_unit(finding.holds_at.value_or(Value{}));
    const std::string fails = with_unit(finding.fails_at.value_or(Value{}));
    switch (finding.kind) {
        case Finding::Kind::HoldsFrom:
            return fmt::format("the expectations hold from {}, and fail at {}", holds, fails);
        case Finding::Kind::HoldsUpTo:
            return fmt::format("the expectations hold up to {}, and fail at {}", holds, fails);
        case Finding::Kind::HoldsThroughout:
            return fmt::format("the expectations hold at {} and at every sample above", holds);
        case Finding::Kind::NeverHolds: return "the expectations hold at no sample of " + path;
        case Finding::Kind::Undecided: break;
    }
    return "nothing yet for " + path + ", since a point that the search needs has no result";
}

std::string unmet_text(const std::vector<Unmet>& failed) {
    if (failed.size() <= 1) {
        return failed.empty() ? "" : failed.front().message;
    }
    return fmt::format("{}; also {}", failed.front().message,
                       fmt::join(list_of(std::span(failed).subspan(1), &Unmet::path), ", "));
}

std::string summary_of(const Results& results, PointTable table) {
    std::string text = results.is_map() ? outcome_map(results) : "";
    if (table == PointTable::Always || (text.empty() && results.findings.size() <= 1)) {
        text += (text.empty() ? "" : "\n") + point_table(results);
    }
    text += text.empty() ? "" : "\n";
    text += results.is_map() ? failure_counts(results) : "";
    for (const Finding& finding : results.findings) {
        const std::string others =
            finding.values.empty() ? "" : "with " + assignments(results.paths, finding.values) + ", ";
        text += labelled("Found", printable(others + finding_text(results.paths.back(), finding)));
        if (!finding.failed.empty()) {
            text += labelled("", printable(fmt::format("at {}, {}", with_unit(*finding.nearest_failure),
                                                       unmet_text(finding.failed))));
        }
    }
    return text + totals(results);
}

std::string assignments(std::span<const std::string> paths, std::span<const Value> values) {
    std::string text;
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
        text += (axis == 0 ? "" : ", ") + paths[axis] + "=" + with_unit(values[axis]);
    }
    return text;
}

}  // namespace tracefab::sweep
