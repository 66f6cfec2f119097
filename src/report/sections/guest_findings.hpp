// A Linux guest's run, as report.json and the summary give it.
#pragma once

#include <string>

#include "config/json.hpp"
#include "software/guest/findings.hpp"

namespace tracefab {

Json guest_json(const guest::Findings& findings);
/// Such as "crashed: CAUSE", for a guest whose command did not exit.
std::string early_ending_text(const guest::Findings& findings);
std::string guest_line(const guest::Findings& findings);

}  // namespace tracefab
