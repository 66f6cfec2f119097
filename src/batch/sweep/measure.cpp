#include "batch/sweep/measure.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "config/json_writer.hpp"
#include "host/lists.hpp"
#include "report/failure.hpp"
#include "report/json/report_json.hpp"

namespace tracefab::sweep {
namespace {

constexpr std::size_t longest_text = 400;
constexpr std::size_t most_warnings = 8;
constexpr std::size_t most_unmet = 16;

/// Lists and objects become text, so that each measure fits a cell.
Json plain_value(const std::vector<PathMatch>& matches) {
    Json value = matches.size() > 1 ? Json::array_of(matches, &PathMatch::value) : matches.front().value;
    switch (value.kind()) {
        case Json::Kind::Array:
        case Json::Kind::Object: return shortened(one_line_json(value));
        case Json::Kind::String: return shortened(value.string());
        default: return value;
    }
}

}  // namespace

std::string shortened(const std::string& text) {
    constexpr std::string_view more = "...";
    return text.size() <= longest_text ? text : text.substr(0, longest_text - more.size()).append(more);
}

PointResult measure(const RunReport& report, std::span<const ReportPath> paths) {
    const std::vector<RunFailure> failures = failures_of(report);
    PointResult result{.status = failures.empty() ? TestStatus::Passed : TestStatus::Failed,
                       .reason = shortened(fmt::to_string(fmt::join(list_of(failures, &RunFailure::line), "; ")))};
    for (const RunFailure& failure : failures) {
        const std::string path = shortened(failure.path);
        if (result.failed.size() < most_unmet && std::ranges::count(result.failed, path, &Unmet::path) == 0) {
            result.failed.push_back({path, shortened(failure.text)});
        }
    }
    const Json tree = report_tree(
        report, std::ranges::any_of(paths, [](const ReportPath& path) { return path.starts_with("harvests"); }));
    for (const ReportPath& path : paths) {
        try {
            result.measures.push_back(path.text() == "bytes.lost" ? Json(report.bytes.total_lost())
                                                                  : plain_value(path.find(tree)));
        } catch (const Unanswerable& error) {
            result.measures.emplace_back();
            if (std::ranges::count(standard_measures, path.text()) == 0) {
                result.warnings.push_back("--measure " + path.text() + ": " + error.what());
            }
        }
    }
    result.warnings.insert(result.warnings.end(), report.warnings.begin(), report.warnings.end());
    result.warnings.resize(std::min(result.warnings.size(), most_warnings));
    std::ranges::transform(result.warnings, result.warnings.begin(), shortened);
    return result;
}

}  // namespace tracefab::sweep
