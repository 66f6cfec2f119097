#pragma once

#include "platform/description/description.hpp"
#include "report/html/markup.hpp"
#include "report/run_report.hpp"

namespace tracefab::html {

/// The fabric as a graph, with each link's load, and the bottleneck or the hang marked.
Markup fabric_figure(const RunReport& report, const PlatformDescription& platform);

}  // namespace tracefab::html
