#pragma once

#include <filesystem>
#include <vector>

#include "report/run_report.hpp"
#include "run/run_plan.hpp"
#include "workload/replay.hpp"

namespace tracefab {

struct SimulationResult {
    RunReport report;
    std::vector<DeliveredStretch> delivered;  ///< Of the task.
};

/// Builds the hardware and the software, runs them, and leaves the session's files in `folder`.
/// SystemC allows this once in a process.
SimulationResult simulate(const RunConfig& config, const RunPlan& plan, Replay& task,
                          const std::filesystem::path& folder);

}  // namespace tracefab
