#pragma once

#include <memory>
#include <span>
#include <vector>

#include "files/recording/reader.hpp"
#include "machine/records/execution_log.hpp"
#include "report/run_report.hpp"
#include "verify/audit.hpp"

namespace tracefab {

using verify::SpansOfCpu;

/// Compares what each session asked for with what became of it.
Gaps find_gaps(std::span<const ExecutionLog> logs, const SpansOfCpu& spans,
               const std::shared_ptr<RecordingReader>& recording);

/// The instructions in all of the session's gaps.
std::vector<MissingCount> missing_by_cause(const ExecutionLog& log, const SpansOfCpu& spans);

/// How many of the workload's own instructions that the session asked for lie in no gap.
std::uint64_t captured_instructions(const ExecutionLog& log, const SpansOfCpu& spans);

}  // namespace tracefab
