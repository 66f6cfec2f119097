#pragma once

#include "files/output_folder.hpp"
#include "report/run_report.hpp"
#include "run/run_plan.hpp"

namespace tracefab {

/// Builds the hardware, checks the config's script against it, runs that, and stages its files in `out`.
/// SystemC allows this once in a process.
RunReport run_script(const RunConfig& config, const RunPlan& plan, const OutputFolder& out,
                     const Installation& installation);

}  // namespace tracefab
