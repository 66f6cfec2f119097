#pragma once

#include "platform/description/description.hpp"
#include "report/html/markup.hpp"
#include "report/run_report.hpp"

namespace tracefab::html {

/// Tasks on each CPU, the buffers' levels, harvests, gaps and timeouts. Its size follows its pixels, not the run.
Markup timeline_figure(const RunReport& report, const PlatformDescription& platform);

}  // namespace tracefab::html
