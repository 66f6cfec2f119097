#pragma once

#include <filesystem>
#include <string>

#include "report/run_report.hpp"

namespace tracefab {

/// A few lines on what was traced, what was lost and why.
std::string findings_text(const RunReport& report);
/// The same with its good and bad news marked, and how to open the files in `out`.
std::string summary_text(const RunReport& report, const std::filesystem::path& out);

}  // namespace tracefab
