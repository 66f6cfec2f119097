// What is missing, as report.json and the summary give it.
#pragma once

#include <string>

#include "config/json.hpp"
#include "report/run_report.hpp"

namespace tracefab {

/// Its addresses, and where it lies among what decodes.
std::string place_of(const Gap& gap);
Json gaps_json(const Gaps& gaps);
std::string gap_lines(const RunReport& report);

}  // namespace tracefab
