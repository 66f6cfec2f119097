#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "files/recording_reader.hpp"
#include "os/execution_log.hpp"
#include "report/gaps.hpp"

namespace tracefab {

using SpansOfCpu = std::map<CpuId, std::vector<TracedSpan>>;

/// Compares what each session asked for with what the ledger says became of it.
Gaps find_gaps(std::span<const os::ExecutionLog> logs, const SpansOfCpu& spans,
               const std::shared_ptr<RecordingReader>& recording);

/// How many of the instructions that the session asked for lie in no gap.
std::uint64_t instructions_outside_gaps(const os::ExecutionLog& log, const SpansOfCpu& spans);

/// The same without the kernel's and the tool's.
std::uint64_t captured_instructions(const os::ExecutionLog& log, const SpansOfCpu& spans);

}  // namespace tracefab
