#pragma once

#include "config/json.hpp"
#include "report/run_report.hpp"

namespace tracefab {

/// The content of report.json.
Json report_json(const RunReport& report);

}  // namespace tracefab
