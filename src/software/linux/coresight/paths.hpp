// Finding sinks and paths in the firmware's graph, by Linux's rules.
#pragma once

#include <optional>
#include <vector>

#include "platform/description/description.hpp"
#include "software/linux/params.hpp"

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

    TraceId trace_id{};  ///< For a RISC-V encoder that of its ATB bridge, if it has one.

    CpuId cpu() const { return *source->cpu; }
    bool is_riscv() const { return source->type->sends_messages(); }
};

/// The first path that a depth-first search finds, by output number.
std::optional<Path> find_path(const PlatformDescription& firmware, const ComponentDescription& source,
                              const ComponentDescription& sink);

/// A sink that writes to memory if one can be reached, else one with a RAM; the nearest of its kind. Never a TPIU. Null
/// if there is none.
const ComponentDescription* default_sink(const PlatformDescription& firmware, const ComponentDescription& source);

/// That of the CPU, or else the first.
const Path& path_or_first(const std::vector<Path>& paths, CpuId cpu);

/// Bridges get system IDs in order of address: the odd numbers first. It is `padding_id` when none is left.
TraceId id_of_bridge(const PlatformDescription& firmware, const ComponentDescription& bridge);

/// Gives each path from an ETM, in turn, the ID that Linux would, and removes those for which none is left. Returns
/// their CPUs.
std::vector<CpuId> assign_trace_ids(std::vector<Path>& paths, const DriverParams& driver);

}  // namespace tracefab::os
