// The timing report: software's waits for hardware, and its time with interrupts off.
#pragma once

#include <string>

#include "config/json.hpp"
#include "machine/records/records.hpp"

namespace tracefab {

Json waits_json(const os::Records& records);
Json interrupts_off_json(const os::Records& records);

std::string margin_text(const os::WaitRecord& wait);
/// For the summary: each wait that timed out, or else the tightest.
std::string timing_lines(const os::Records& records);
/// Every wait and every section.
std::string timing_table(const os::Records& records);

}  // namespace tracefab
