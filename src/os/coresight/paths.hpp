// Finding sinks and paths in the firmware's graph, by Linux's rules.
#pragma once

#include <optional>
#include <vector>

#include "os/params.hpp"
#include "platform/description.hpp"

namespace tracefab::os {

struct PathLink {
    const ComponentDescription* device = nullptr;
    unsigned input = 0;
    unsigned output = 0;
};

struct Path {
    const ComponentDescription* source = nullptr;
    std::vector<PathLink> links;  ///< From the source's end.
    const ComponentDescription* sink = nullptr;

    TraceId trace_id{};

    CpuId cpu() const { return *source->cpu; }
};

bool is_sink(const ComponentDescription& device);

/// The first path that a depth-first search finds, by output number.
std::optional<Path> find_path(const PlatformDescription& firmware, const ComponentDescription& source,
                              const ComponentDescription& sink);

/// An ETR if one can be reached, else an ETF or ETB; the nearest of its kind. Never a TPIU. Null if there is none.
const ComponentDescription* default_sink(const PlatformDescription& firmware, const ComponentDescription& source);

/// Gives each path, in turn, the ID that Linux would, and removes those for which none is left. Returns their CPUs.
std::vector<CpuId> assign_trace_ids(std::vector<Path>& paths, const DriverParams& driver);

}  // namespace tracefab::os
