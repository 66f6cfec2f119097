#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "machine/records/retirement_log.hpp"
#include "report/run_report.hpp"
#include "run/run_plan.hpp"
#include "verify/audit.hpp"

namespace tracefab {

struct SimulationResult {
    RunReport report;
    verify::Books books;
    std::vector<RetirementLog> retirements{};  ///< One for each CPU, if the run is to write truth.csv.
    verify::SpansOfCpu fates{};                ///< account_for() finds them.
};

/// The core of a run of the Linux model, with no capture, untraced run or report. It leaves the sessions' files in
/// `folder`. SystemC allows this once in a process.
SimulationResult simulate(const RunConfig& config, const RunPlan& plan,
                          const std::shared_ptr<RecordingReader>& recording, const std::filesystem::path& folder);

/// Completes the report with what the files give: the counts, the gaps and, if asked for, the verdict.
void account_for(SimulationResult& result, const std::shared_ptr<RecordingReader>& recording, verify::Depth depth);

/// The same for the messages of the STMs. Call it after that, and also if no workload ran.
void account_for_messages(SimulationResult& result, verify::Depth depth);

}  // namespace tracefab
