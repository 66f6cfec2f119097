#pragma once

#include <filesystem>
#include <string>

#include "report/run_report.hpp"

namespace tracefab {

/// The end of the summary: for each tool, commands that together show all of the trace in `out`.
std::string open_commands(const RunReport& report, const std::filesystem::path& out);

}  // namespace tracefab
