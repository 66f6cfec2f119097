#pragma once

#include <span>
#include <string>

#include "batch/sweep/results.hpp"
#include "expect/report_path.hpp"
#include "report/run_report.hpp"

namespace tracefab::sweep {

/// Cuts a text to what fits a cell.
std::string shortened(const std::string& text);
/// What a sweep keeps of a run: a few kilobytes at most.
PointResult measure(const RunReport& report, std::span<const ReportPath> paths);

}  // namespace tracefab::sweep
