#pragma once

#include <filesystem>

#include "platform/description/description.hpp"
#include "report/run_report.hpp"

namespace tracefab {

/// Tasks, levels, harvests, gaps and timeouts, in the Trace Event format that Perfetto opens.
void write_timeline_json(const std::filesystem::path& file, const RunReport& report,
                         const PlatformDescription& platform);

}  // namespace tracefab
