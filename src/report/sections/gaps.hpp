// What is missing, as report.json and the summary give it.
#pragma once

#include <string>

#include "config/json.hpp"
#include "verify/gap_finder.hpp"

namespace tracefab {

Json gaps_json(const Gaps& gaps);
std::string gap_lines(const Gaps& gaps, bool name_sessions);

}  // namespace tracefab
