#pragma once

#include <filesystem>

#include "report/run_report.hpp"

namespace tracefab {

void write_report_json(const std::filesystem::path& file, const RunReport& report);
/// What that file holds. The list of harvests can be very long, so it stays empty unless it is asked for.
Json report_tree(const RunReport& report, bool with_harvests);

}  // namespace tracefab
