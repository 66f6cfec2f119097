#pragma once

#include <string>
#include <vector>

#include "report/run_report.hpp"

namespace tracefab {

/// Why the run's exit status is 1, in a line each; empty if it is 0.
std::vector<std::string> reasons_to_fail(const RunReport& report);

}  // namespace tracefab
