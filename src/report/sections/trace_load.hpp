// Where the trace's volume tells: CPUs that it stalled, links that it fills badly, and the share that is syncs.
#pragma once

#include <string>

#include "config/json.hpp"
#include "report/run_report.hpp"

namespace tracefab {

/// Adds "stalls", "links" and "syncs".
void add_trace_load(Json& root, const RunReport& report);
/// Only what is worth a remark.
std::string trace_load_lines(const RunReport& report);

}  // namespace tracefab
