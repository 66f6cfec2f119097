#include "report/sections/tracing_cost.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "report/sections/trace_load.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

/// Not finite, and so null in JSON, where there is nothing to divide by.
double ratio_of(std::uint64_t part, std::uint64_t whole) {
    return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole)
                      : std::numeric_limits<double>::quiet_NaN();
}

/// The time for an instruction traced over that untraced, which also suits runs that last for a given time.
double time_ratio(const os::Headway& traced, const os::Headway& untraced) {
    return ratio_of(traced.time.count(), untraced.time.count()) * ratio_of(untraced.instructions, traced.instructions);
}

double time_ratio(const RunReport& report) {
    return report.untraced_pace ? time_ratio(report.pace, *report.untraced_pace) : time_ratio(report.pace, {});
}

double share_captured(const RunReport& report) {
    return ratio_of(report.captured_instructions, report.pace.instructions);
}

Json tasks_json(const RunReport& report) {
    constexpr std::size_t most_listed = 1000;
    const std::vector<TaskCost> costs = task_costs(report);
    return Json::array_of(std::span(costs).first(std::min(costs.size(), most_listed)), [](const TaskCost& cost) {
        return Json::object()
            .add("task", raw(cost.traced->id))
            .add("name", cost.traced->name)
            .add("time_ns", whole_nanoseconds(cost.traced->time))
            .add("instructions", cost.traced->instructions)
            .add("untraced_time_ns", whole_nanoseconds(cost.untraced.time))
            .add("untraced_instructions", cost.untraced.instructions)
            .add("slowdown", ratio_json(cost.slowdown()));
    });
}

Json workload_json(const RunReport& report) {
    constexpr int exact_places = 9;
    const std::optional<os::WorkloadPace>& untraced = report.untraced_pace;
    return Json::object()
        .add("time_ns", whole_nanoseconds(report.pace.time))
        .add("instructions", report.pace.instructions)
        .add("untraced_time_ns", untraced ? Json(whole_nanoseconds(untraced->time)) : Json())
        .add("untraced_instructions", untraced ? Json(untraced->instructions) : Json())
        .add("slowdown", ratio_json(time_ratio(report) - 1))
        .add("overhead", ratio_json(1 - 1 / time_ratio(report)))
        .add("captured_instructions", report.captured_instructions)
        .add("share_captured", ratio_json(share_captured(report), exact_places))
        .add("tasks", tasks_json(report));
}

Json costs_json(const Costs& costs) {
    const auto timed = [](const Tally& tally) {
        return Json::object().add("count", tally.count).add("time_ns", whole_nanoseconds(tally.time));
    };
    const auto sized = [&timed](const Tally& tally) { return timed(tally).add("bytes", tally.bytes); };
    return Json::object()
        .add("register_accesses", timed(costs.register_accesses))
        .add("cross_calls", timed(costs.cross_calls))
        .add("copies", sized(costs.copies))
        .add("copies_saved", sized(costs.copies_saved))
        .add("signals", timed(costs.signals).add("missed", costs.missed_signals))
        .add("polls", timed(costs.polls))
        .add("file_writes", sized(costs.file_writes))
        .add("samples", timed(costs.samples));
}

std::string drain_lines(const Costs& costs) {
    std::string text;
    if (costs.signals.count != 0) {
        const std::string missed = fmt::format(", which ignored {} meanwhile", counted(costs.missed_signals, "signal"));
        text += labelled("Drained",
                         "by " + counted(costs.signals.count, "snapshot") + (costs.missed_signals != 0 ? missed : ""));
    }
    if (costs.polls.count != 0) {
        text += labelled("Drained", "by " + counted(costs.polls.count, "poll"));
    }
    if (costs.copies_saved.count != 0) {
        text += labelled("Direct",
                         fmt::format("{} went straight into the ring, which saved {} of copying",
                                     counted(costs.copies_saved.bytes, "byte"), rounded_time(costs.copies_saved.time)));
    }
    return text;
}

/// The tasks that the figure for the whole workload hides.
std::string slowed_tasks_line(const RunReport& report, double overall) {
    constexpr std::size_t most_shown = 3;
    constexpr double least_excess = 0.01;
    std::vector<TaskCost> costs = task_costs(report);
    if (costs.size() < 2) {
        return "";
    }
    std::erase_if(costs, [&](const TaskCost& cost) { return cost.slowdown() < std::max(overall, 0.0) + least_excess; });
    std::vector<std::string> parts;
    for (const TaskCost& cost : std::span(costs).first(std::min(costs.size(), most_shown))) {
        parts.push_back(fmt::format("task {} ({}) by {}", raw(cost.traced->id), printable(cost.traced->name),
                                    percentage(cost.slowdown())));
    }
    if (costs.size() > most_shown) {
        parts.push_back(fmt::format("and {}; see report.json", counted(costs.size() - most_shown, "more task")));
    }
    return parts.empty() ? "" : labelled("Slowed", fmt::to_string(fmt::join(parts, ", ")));
}

}  // namespace

double TaskCost::slowdown() const {
    return time_ratio(*traced, untraced) - 1;
}

double TaskCost::time_lost() const {
    return static_cast<double>(traced->time.count()) * slowdown() / (slowdown() + 1);
}

std::vector<TaskCost> task_costs(const RunReport& report) {
    std::vector<TaskCost> costs;
    const std::size_t untraced_tasks = report.untraced_pace ? report.untraced_pace->tasks.size() : 0;
    for (std::size_t number = 0; number < std::min(report.pace.tasks.size(), untraced_tasks); ++number) {
        if (const TaskCost cost{&report.pace.tasks[number], report.untraced_pace->tasks[number]};
            std::isfinite(cost.time_lost())) {
            costs.push_back(cost);
        }
    }
    std::ranges::stable_sort(costs, std::greater{}, &TaskCost::time_lost);
    return costs;
}

std::string against_untraced(double slowdown) {
    constexpr double least_to_tell = 1e-4;
    if (std::abs(slowdown) < least_to_tell) {
        return "no slower than untraced";
    }
    return fmt::format("{} {} than untraced", percentage(std::abs(slowdown)), slowdown < 0 ? "faster" : "slower");
}

void add_tracing_cost(Json& root, const RunReport& report) {
    const FileGrowth file = report.records.file.value_or(FileGrowth{});
    const Json growth = Json::array_of(file.points(), [](const FileGrowth::Point& point) {
        return Json::object().add("time_ns", whole_nanoseconds(point.time)).add("bytes", point.bytes);
    });
    root.add("workload", workload_json(report))
        .add("costs", costs_json(report.records.costs))
        .add("file_bytes", file.size())
        .add("file_growth", growth);
}

std::string tracing_cost_lines(const RunReport& report) {
    std::string text = drain_lines(report.records.costs);
    if (const double ratio = time_ratio(report); std::isfinite(ratio) && ratio != 0) {
        const std::string gain =
            fmt::format(", for {} of its instructions captured", percentage(share_captured(report)));
        text += labelled("Cost", against_untraced(ratio - 1) + (report.has_snapshot ? gain : "")) +
                slowed_tasks_line(report, ratio - 1);
    }
    text += trace_load_lines(report);
    if (report.records.file && !report.records.stores_trace) {
        text += labelled("Counted", "perf.data would have " + counted(report.records.file->size(), "byte"));
    }
    return text;
}

}  // namespace tracefab
