// What a register script found, as report.json and the summary give it.
#pragma once

#include <string>
#include <vector>

#include "config/json.hpp"
#include "software/script/findings.hpp"

namespace tracefab {

Json script_json(const script::Findings& findings);
std::string script_lines(const script::Findings& findings);
/// A line for each failure that was kept.
std::vector<std::string> failure_texts(const script::Findings& findings);

}  // namespace tracefab
