// Why a trace holds no instruction. Each answer follows the word "since".
#pragma once

#include <string>

#include "machine/records/execution_log.hpp"
#include "report/run_report.hpp"
#include "run/gap_finder.hpp"
#include "run/run_plan.hpp"

namespace tracefab {

/// For a session of the driver model. `has_run`: the workload retired an instruction.
std::string why_session_gave_nothing(const SessionPlan& plan, const ExecutionLog& log, const SpansOfCpu& spans,
                                     bool has_run);

/// If no decoder can tell whose the bytes of that sink are, the reason.
const LossInfo* why_no_source_shows(const Platform& platform, const std::string& sink);

/// For any other software, from what the tracers counted and how it left their registers.
std::string why_hardware_gave_nothing(const Platform& platform, const InstructionCounts& counts);

}  // namespace tracefab
