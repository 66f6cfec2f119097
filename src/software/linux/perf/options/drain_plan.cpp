#include "software/linux/perf/options/drain_plan.hpp"

#include <algorithm>
#include <array>

#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "software/linux/perf/options/event_syntax.hpp"
#include "text/names.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::os {
namespace {

constexpr Time latest_drain = seconds(1'000'000);
constexpr std::string_view action_prefix = "cycles/";

Time parse_drain_period(const Json& value) {
    const Time period = parse_time(value);
    if (period < microseconds(10) || period > latest_drain) {
        throw value.error("the period must be from 10 us to 1000000 s");
    }
    return period;
}

std::vector<Time> parse_snapshot_times(const Json& value) {
    std::vector<Time> times;
    for (const Json& item :
         value.kind() == Json::Kind::Array ? value.elements() : split_at_commas(value.scalar(), value.place())) {
        times.push_back(parse_time(item));
        if (times.back() > latest_drain) {
            throw item.error("a snapshot can be at most 1000000 s into the session");
        }
    }
    if (times.empty()) {
        throw value.error("give some times, such as 1ms,2.5ms");
    }
    return times;
}

/// perf's "[e][SIZE]".
void read_snapshot_options(const Json& value, SnapshotPlan& plan) {
    const std::string& text = value.scalar();
    plan.on_exit = text.starts_with('e');
    if (const std::string size = text.substr(plan.on_exit ? 1 : 0); !size.empty()) {
        plan.size = round_down(parse_size({Json::Kind::String, size, value.place()}), frame_size);
        if (plan.size == 0) {
            throw value.error("a snapshot must hold at least a frame of 16 bytes");
        }
    }
}

std::optional<SnapshotPlan> plan_snapshots(const DrainRequest& request) {
    const bool is_switch = request.snapshot && request.snapshot->kind() == Json::Kind::Boolean;
    const bool is_off = is_switch && !request.snapshot->boolean();
    const bool has_signals = request.snapshot_every || request.snapshot_at;
    if (is_off && has_signals) {
        throw request.snapshot->error("times are given for snapshots; remove them, or this");
    }
    if (is_off || (!request.snapshot && !has_signals)) {
        return std::nullopt;
    }
    SnapshotPlan plan;
    if (request.snapshot && !is_switch) {
        read_snapshot_options(*request.snapshot, plan);
    }
    if (request.snapshot_every) {
        plan.period = parse_drain_period(*request.snapshot_every);
    }
    if (request.snapshot_at) {
        plan.times = parse_snapshot_times(*request.snapshot_at);
    }
    // Nobody else could send perf a signal.
    plan.on_exit = plan.on_exit || !has_signals;
    return plan;
}

AuxAction parse_action(const Json& event) {
    static constexpr std::array<std::string_view, 2> actions{"resume", "pause"};
    constexpr std::uint64_t least_period = 1000;
    constexpr std::uint64_t greatest_period = 1'000'000'000'000;
    const std::string& text = event.string();
    std::optional<bool> pauses;
    std::optional<Cycle> period;
    const std::string terms =
        text.substr(action_prefix.size(), text.find('/', action_prefix.size()) - action_prefix.size());
    for (const Json& term : split_at_commas(terms, event.place())) {
        const auto [name, value] = split_term(term);
        if (name == "aux-action") {
            pauses = parse_choice(value, actions, "aux-action") != 0;
        } else if (name == "period") {
            period = Cycle{parse_count(value)};
        } else {
            throw event.error(unknown_name("term", name, Names{"aux-action", "period"}));
        }
    }
    if (!pauses || !period || text != std::string(action_prefix) + terms + "/") {
        throw event.error("write it like cycles/aux-action=pause,period=1000000/, with no modifiers");
    }
    if (period->count() < least_period || period->count() > greatest_period) {
        throw event.error("the period must be from 1000 to 10^12 cycles");
    }
    return {*pauses, *period};
}

}  // namespace

bool is_action_event(const Json& event) {
    return event.string().starts_with(action_prefix) && event.string().find("aux-action") != std::string::npos;
}

DrainPlan plan_drain(const DrainRequest& request, bool starts_paused, std::vector<std::string>& warnings) {
    DrainPlan plan{.snapshots = plan_snapshots(request), .count_only = request.count_only};
    if (request.poll_every) {
        if (plan.snapshots) {
            throw request.poll_every->error(
                "polling fills a ring that perf follows, which snapshot mode has not; use one or the other");
        }
        plan.poll_period = parse_drain_period(*request.poll_every);
    }
    plan.actions = list_of(request.action_events, parse_action);
    if (starts_paused && std::ranges::all_of(plan.actions, &AuxAction::pauses)) {
        warnings.emplace_back(
            "the trace starts paused and nothing resumes it; add -e cycles/aux-action=resume,period=N/");
    }
    return plan;
}

}  // namespace tracefab::os
