#pragma once

#include <filesystem>

#include "platform/description/description.hpp"
#include "report/run_report.hpp"

namespace tracefab::html {

/// report.html.
void write_run_page(const std::filesystem::path& file, const RunReport& report, const PlatformDescription& platform);

}  // namespace tracefab::html
