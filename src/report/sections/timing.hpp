// The timing report: software's waits for hardware, and its time with interrupts off.
#pragma once

#include <string>

#include "config/json.hpp"
#include "machine/records/records.hpp"

namespace tracefab {

Json waits_json(const Records& records);
Json interrupts_off_json(const Records& records);

std::string margin_text(const WaitRecord& wait);
/// For the summary: each wait that timed out, or else the tightest.
std::string timing_lines(const Records& records);
/// Every wait and every section.
std::string timing_table(const Records& records);

}  // namespace tracefab
