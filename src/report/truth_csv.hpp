#pragma once

#include <filesystem>
#include <span>

#include "machine/records/retirement_log.hpp"
#include "verify/audit.hpp"

namespace tracefab {

/// `logs` has one for each CPU. Their rows are merged by time, so that a task stays in order when it migrates.
void write_truth_csv(const std::filesystem::path& path, std::span<const RetirementLog> logs,
                     const verify::SpansOfCpu& spans);

}  // namespace tracefab
