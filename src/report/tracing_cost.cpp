#include "report/tracing_cost.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "report/wording.hpp"

namespace tracefab {
namespace {

/// Not finite, and so null in JSON, where there is nothing to divide by.
double ratio_of(std::uint64_t part, std::uint64_t whole) {
    return whole != 0 ? static_cast<double>(part) / static_cast<double>(whole)
                      : std::numeric_limits<double>::quiet_NaN();
}

/// The time for an instruction traced over that untraced, which also suits runs that last for a given time.
double time_ratio(const RunReport& report) {
    const os::WorkloadPace untraced = report.untraced_pace.value_or(os::WorkloadPace{});
    return ratio_of(report.pace.time.count(), untraced.time.count()) *
           ratio_of(untraced.instructions, report.pace.instructions);
}

double share_captured(const RunReport& report) {
    return ratio_of(report.captured_instructions, report.pace.instructions);
}

Json to_nine_places(double value) {
    constexpr double scale = 1e9;
    return std::round(value * scale) / scale;
}

Json workload_json(const RunReport& report) {
    const std::optional<os::WorkloadPace>& untraced = report.untraced_pace;
    return Json::object()
        .add("time_ns", whole_nanoseconds(report.pace.time))
        .add("instructions", report.pace.instructions)
        .add("untraced_time_ns", untraced ? Json(whole_nanoseconds(untraced->time)) : Json())
        .add("untraced_instructions", untraced ? Json(untraced->instructions) : Json())
        .add("slowdown", to_nine_places(time_ratio(report) - 1))
        .add("overhead", to_nine_places(1 - 1 / time_ratio(report)))
        .add("captured_instructions", report.captured_instructions)
        .add("share_captured", to_nine_places(share_captured(report)));
}

Json costs_json(const os::Costs& costs) {
    const auto timed = [](const os::Tally& tally) {
        return Json::object().add("count", tally.count).add("time_ns", whole_nanoseconds(tally.time));
    };
    const auto sized = [&timed](const os::Tally& tally) { return timed(tally).add("bytes", tally.bytes); };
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

std::string drain_lines(const os::Costs& costs) {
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

}  // namespace

void add_tracing_cost(Json& root, const RunReport& report) {
    const os::FileGrowth file = report.records.file.value_or(os::FileGrowth{});
    Json growth = Json::array();
    for (const os::FileGrowth::Point& point : file.points()) {
        growth.push(Json::object().add("time_ns", whole_nanoseconds(point.time)).add("bytes", point.bytes));
    }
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
        text += labelled("Cost", fmt::format("{} {} than untraced{}", percentage(std::abs(ratio - 1)),
                                             ratio < 1 ? "faster" : "slower", report.has_snapshot ? gain : ""));
    }
    if (report.records.file && !report.records.stores_trace) {
        text += labelled("Counted", "perf.data would have " + counted(report.records.file->size(), "byte"));
    }
    return text;
}

}  // namespace tracefab
