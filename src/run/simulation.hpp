#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "os/kernel.hpp"
#include "report/run_report.hpp"
#include "run/delivery_record.hpp"
#include "run/gap_finder.hpp"
#include "run/run_plan.hpp"
#include "workload/replay.hpp"

namespace tracefab {

struct SimulationResult {
    RunReport report;
    std::vector<os::ExecutionLog> logs;  ///< Of each session that began.
    SpansOfCpu spans;
    std::unique_ptr<DeliveryRecord> deliveries;  ///< Only if the config asks for verification.
    std::optional<Time> cut_time;                ///< As the kernel has them.
    bool has_run_out = false;
};

/// Is called every few milliseconds of the host's time.
using Onlooker = std::function<void(os::Kernel&)>;

/// Where the files of a session go, counted from 0: the first in the folder itself, the others in "session2" and so on.
std::filesystem::path session_folder(const std::filesystem::path& folder, std::size_t number);

/// Builds the hardware and the software, runs them, and leaves the sessions' files in `folder`.
/// SystemC allows this once in a process.
SimulationResult simulate(const RunConfig& config, const RunPlan& plan,
                          const std::shared_ptr<RecordingReader>& recording, const std::filesystem::path& folder,
                          const Onlooker& onlooker = {});

}  // namespace tracefab
