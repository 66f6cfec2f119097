#include "os/coresight/paths.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "tracefab/formats/frame.hpp"

namespace tracefab::os {
namespace {

/// Appends the links from `from` to the sink, the sink's end first. `dead_ends` keeps the search linear.
bool search_path(const PlatformDescription& firmware, const PathLink& from, Path& path,
                 std::set<const ComponentDescription*>& dead_ends) {
    if (from.device == path.sink) {
        return true;
    }
    if (!dead_ends.insert(from.device).second) {
        return false;
    }
    for (const Connection& link : from.device->outputs) {
        if (search_path(firmware, {&firmware.target(link), link.input}, path, dead_ends)) {
            path.links.push_back({from.device, from.input, link.output});
            return true;
        }
    }
    return false;
}

}  // namespace

bool is_sink(const ComponentDescription& device) {
    return device.is("etb") || device.is("etf") || device.is("etr") || device.is("tpiu");
}

std::optional<Path> find_path(const PlatformDescription& firmware, const ComponentDescription& source,
                              const ComponentDescription& sink) {
    Path path{.source = &source, .sink = &sink};
    std::set<const ComponentDescription*> dead_ends;
    if (!search_path(firmware, {&source}, path, dead_ends)) {
        return std::nullopt;
    }
    path.links.pop_back();
    std::reverse(path.links.begin(), path.links.end());
    return path;
}

const ComponentDescription* default_sink(const PlatformDescription& firmware, const ComponentDescription& source) {
    const ComponentDescription* nearest_buffer = nullptr;
    std::set<const ComponentDescription*> seen;
    for (std::deque queue{&source}; !queue.empty(); queue.pop_front()) {
        const ComponentDescription& device = *queue.front();
        if (device.is("etr")) {
            return &device;
        }
        if (nearest_buffer == nullptr && (device.is("etf") || device.is("etb"))) {
            nearest_buffer = &device;
        }
        for (const Connection& link : device.outputs) {
            if (seen.insert(&firmware.target(link)).second) {
                queue.push_back(&firmware.target(link));
            }
        }
    }
    return nearest_buffer;
}

std::optional<TraceId> trace_id_of(CpuId cpu) {
    constexpr std::uint32_t first_cpu_id = 0x10;
    const std::uint32_t id = first_cpu_id + 2 * raw(cpu);
    return id <= raw(last_source_id) ? std::optional(static_cast<TraceId>(id)) : std::nullopt;
}

}  // namespace tracefab::os
