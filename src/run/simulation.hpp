#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "report/run_report.hpp"
#include "run/run_plan.hpp"
#include "software/linux/kernel/kernel.hpp"
#include "verify/audit.hpp"
#include "workload/replay.hpp"

namespace tracefab {

struct SimulationResult {
    RunReport report;
    std::vector<ExecutionLog> logs;  ///< Of each session that began.
    verify::Books books;
    std::optional<Time> cut_time;  ///< As the kernel has them.
    bool has_run_out = false;
};

/// Is called every few milliseconds of the host's time.
using Onlooker = std::function<void(os::Kernel&)>;

/// Builds the hardware and the software, runs them, and leaves the sessions' files in `folder`.
/// SystemC allows this once in a process.
SimulationResult simulate(const RunConfig& config, const RunPlan& plan,
                          const std::shared_ptr<RecordingReader>& recording, const std::filesystem::path& folder,
                          const Onlooker& onlooker = {});

/// Completes the report with what the sessions' files give: the counts, the gaps and, if asked for, the verdict.
void account_for(SimulationResult& result, const RunPlan& plan, const std::shared_ptr<RecordingReader>& recording,
                 verify::Depth depth);

}  // namespace tracefab
