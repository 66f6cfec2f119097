// A Linux guest's run, as report.json and the summary give it.
#pragma once

#include <string>

#include "bridge/linux/findings.hpp"
#include "config/json.hpp"

namespace tracefab {

Json guest_json(const guest::Findings& findings);
/// Such as "crashed: CAUSE", for a guest whose command did not exit.
std::string early_ending_text(const guest::Findings& findings);
std::string guest_line(const guest::Findings& findings);

}  // namespace tracefab
