#include "batch/sweep/collect.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "batch/sweep/kept_folder.hpp"
#include "batch/sweep/search.hpp"
#include "batch/sweep/views/summary.hpp"
#include "host/lists.hpp"
#include "text/shell_words.hpp"
#include "text/wording.hpp"

namespace tracefab::sweep {
namespace {

std::vector<Point> points_on_rung(const Plan& plan, std::size_t combination, std::uint64_t rung) {
    std::vector<Value> values = plan.combination(combination);
    values.push_back(plan.search->value(rung));
    return plan.points_at(values);
}

/// The expectations hold only if they do with every seed.
Sample sample_of(const Plan& plan, const Journal& journal, const std::vector<Point>& points) {
    Sample sample = Sample::Holds;
    for (const Point& point : points) {
        const PointResult* result = journal.find(plan.key(point));
        if (result == nullptr) {
            return Sample::NotRun;
        }
        if (result->status == TestStatus::Failed) {
            sample = Sample::Fails;
        } else if (!result->is_finished() && sample == Sample::Holds) {
            sample = Sample::Broken;
        }
    }
    return sample;
}

Search search_so_far(const Plan& plan, const Journal& journal, std::size_t combination) {
    return search(plan.search->ladder.top(), [&](std::uint64_t rung) {
        return sample_of(plan, journal, points_on_rung(plan, combination, rung));
    });
}

/// All that are known to belong to the shard, in the order of the results.
std::vector<Point> points_of(const Plan& plan, const Journal& journal, Shard shard) {
    std::vector<Point> points;
    std::size_t piece = 0;
    for (std::size_t combination = 0; combination < plan.combinations(); ++combination) {
        if (!plan.search) {
            std::ranges::copy_if(plan.points_at(plan.combination(combination)), std::back_inserter(points),
                                 [&](const Point&) { return shard.has(piece++); });
        } else if (shard.has(combination)) {
            for (const auto& sample : search_so_far(plan, journal, combination).samples) {
                std::ranges::move(points_on_rung(plan, combination, sample.first), std::back_inserter(points));
            }
        }
    }
    return points;
}

std::vector<Unmet> first_failure_of(const Plan& plan, const Journal& journal, const std::vector<Point>& points) {
    for (const Point& point : points) {
        if (const PointResult* result = journal.find(plan.key(point)); result->status == TestStatus::Failed) {
            return result->failed;
        }
    }
    return {};
}

void add_finding(const Plan& plan, const Journal& journal, std::size_t combination, Results& results) {
    const Search state = search_so_far(plan, journal, combination);
    const std::optional<std::uint64_t> failing =
        state.kind == Finding::Kind::NeverHolds ? plan.search->ladder.top() : state.fails_at;
    const auto value = [&plan](std::optional<std::uint64_t> rung) {
        return rung ? std::optional(plan.search->value(*rung)) : std::nullopt;
    };
    results.findings.push_back({plan.combination(combination), state.kind, value(state.holds_at), value(state.fails_at),
                                state.crossings.size(), value(failing)});
    if (failing) {
        results.findings.back().failed = first_failure_of(plan, journal, points_on_rung(plan, combination, *failing));
    }
    if (state.crossings.size() > 1) {
        const auto places = list_of(state.crossings, [&value](const Crossing& crossing) {
            return value(crossing.below)->text + ".." + value(crossing.above)->text;
        });
        const std::string others = assignments(results.paths, results.findings.back().values);
        results.warnings.push_back(fmt::format(
            "{}the samples of {} show more than one crossing: {}; only the lowest was bisected, so map the range with "
            "--vary",
            others.empty() ? "" : "with " + others + ", ", results.paths.back(), fmt::join(places, ", ")));
    }
}

void add_warnings_of_points(Results& results) {
    constexpr std::size_t most_shown = 8;
    std::map<std::string, std::size_t> counts;
    for (const Row& row : results.rows) {
        for (const std::string& warning : row.result != nullptr ? row.result->warnings : Words{}) {
            if (counts.size() < most_shown || counts.contains(warning)) {
                ++counts[warning];
            }
        }
    }
    for (const auto& [warning, count] : counts) {
        results.warnings.push_back(fmt::format("at {}: {}", counted(count, "point"), warning));
    }
}

}  // namespace

std::vector<Point> points_to_run(const Plan& plan, const Journal& journal, Shard shard) {
    std::vector<Point> points = points_of(plan, journal, shard);
    std::erase_if(points, [&](const Point& point) { return journal.find(plan.key(point)) != nullptr; });
    return points;
}

Results collect(const Plan& plan, const Folder& folder) {
    Results results{.paths = plan.paths(),
                    .units = list_of(plan.knobs(), &Knob::unit),
                    .seeds = plan.seeds,
                    .measures = list_of(plan.measures, &ReportPath::text),
                    .keeps_files = plan.request.keeps_files,
                    .warnings = plan.warnings};
    for (const Point& point : points_of(plan, folder.journal(), {})) {
        results.rows.push_back(
            {point.values, point.seed, folder.journal().find(plan.key(point)),
             shell_word(plan.program) + " run " + command_line(plan.words(point, folder.recording())),
             kept_folder(plan, point)});
    }
    if (plan.search && !plan.request.base.script && plan.request.base.expectations.is_empty()) {
        results.warnings.emplace_back(
            "the config has no \"expect\", so a point holds if it finishes, even with trace lost");
    }
    for (std::size_t combination = 0; plan.search && combination < plan.combinations(); ++combination) {
        add_finding(plan, folder.journal(), combination, results);
    }
    std::ranges::copy(folder.capture_warnings(), std::back_inserter(results.warnings));
    add_warnings_of_points(results);
    return results;
}

}  // namespace tracefab::sweep
