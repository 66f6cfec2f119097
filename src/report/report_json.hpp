#pragma once

#include <filesystem>

#include "report/run_report.hpp"

namespace tracefab {

void write_report_json(const std::filesystem::path& file, const RunReport& report);

}  // namespace tracefab
