// perf record's options for sampling.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "config/json.hpp"
#include "files/perf/records.hpp"

namespace tracefab::os {

/// What the user wrote.
struct SampleRequest {
    std::vector<Json> events;
    std::optional<Json> count;
    std::optional<Json> frequency;
    std::optional<Json> call_graph;  ///< A switch, or as after --call-graph.
};

struct SamplePlan {
    /// Linux's default for perf_event_max_stack.
    static constexpr std::size_t deepest_chain = 127;

    std::vector<perf::SampledEvent> events;
    std::size_t chain_depth = 0;  ///< 0 without call chains.
};

bool is_sampled_event(const Json& event);

/// As in perf, the options alone imply `cycles` if the user has named no event at all.
SamplePlan plan_samples(const SampleRequest& request, bool has_other_event);

}  // namespace tracefab::os
