// Reading and checking the "links" list of a platform.
#pragma once

#include <string>

#include "config/json.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

/// Fills in each component's outputs, and checks the paths. An AXI port that has no link is led to the memory.
/// A resizer that gives no width takes those of its neighbours. In a platform that extends another, any component that
/// gives none grows to the widest link into it.
void read_links(const Json& list, bool is_extension, PlatformDescription& platform);

/// One end of a link as a file writes it: "funnel0.in1", or "tmc_etf0" where the ports are not numbered.
std::string link_end_text(const ComponentDescription& component, const PortGroup& ports, unsigned number);

}  // namespace tracefab
