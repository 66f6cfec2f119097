// The answer to "what did tracing cost, and what did it get?".
#pragma once

#include <string>

#include "config/json.hpp"
#include "report/run_report.hpp"

namespace tracefab {

/// Adds "workload", "costs", "file_bytes" and "file_growth".
void add_tracing_cost(Json& root, const RunReport& report);
std::string tracing_cost_lines(const RunReport& report);

}  // namespace tracefab
