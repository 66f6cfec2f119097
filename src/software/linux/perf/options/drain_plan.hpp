// When trace leaves the sink and the rings, beside each stop of the event: snapshots, polls and pauses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::os {

/// What the user wrote.
struct DrainRequest {
    std::optional<Json> snapshot;  ///< As after -S, or a switch.
    std::optional<Json> snapshot_every;
    std::optional<Json> snapshot_at;  ///< Times with commas between them, or a list.
    std::optional<Json> poll_every;
    std::vector<Json> action_events;
    bool count_only = false;
};

/// Times count from the start of the session.
struct SnapshotPlan {
    std::optional<std::uint64_t> size;  ///< The most that one saves of a ring.
    std::optional<Time> period;
    std::vector<Time> times;
    bool on_exit = false;
};

/// An event that pauses or resumes the trace each time that it has counted `period`.
struct AuxAction {
    bool pauses = false;
    Cycle period;
};

struct DrainPlan {
    std::optional<SnapshotPlan> snapshots;
    std::optional<Time> poll_period;
    std::vector<AuxAction> actions;
    bool count_only = false;
};

/// Whether it is one for `action_events`, and so no trace event.
bool is_action_event(const Json& event);

/// Throws InputError.
DrainPlan plan_drain(const DrainRequest& request, bool starts_paused, std::vector<std::string>& warnings);

}  // namespace tracefab::os
