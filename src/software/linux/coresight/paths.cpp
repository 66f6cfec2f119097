#include "software/linux/coresight/paths.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "platform/description/riscv_paths.hpp"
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

std::optional<Path> find_path(const PlatformDescription& firmware, const ComponentDescription& source,
                              const ComponentDescription& sink) {
    Path path{.source = &source, .sink = &sink};
    std::set<const ComponentDescription*> dead_ends;
    if (!search_path(firmware, {&source}, path, dead_ends)) {
        return std::nullopt;
    }
    path.links.pop_back();
    std::reverse(path.links.begin(), path.links.end());
    if (const ComponentDescription& channel = channel_of(firmware, source); channel.type->bridges_messages()) {
        path.trace_id = id_of_bridge(firmware, channel);
    }
    return path;
}

const ComponentDescription* default_sink(const PlatformDescription& firmware, const ComponentDescription& source) {
    const ComponentDescription* nearest_buffer = nullptr;
    std::set<const ComponentDescription*> seen;
    for (std::deque queue{&source}; !queue.empty(); queue.pop_front()) {
        const ComponentDescription& device = *queue.front();
        if (device.type->store == Store::Memory) {
            return &device;
        }
        if (nearest_buffer == nullptr && device.type->store == Store::OwnRam) {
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

const Path& path_or_first(const std::vector<Path>& paths, CpuId cpu) {
    const auto path = std::ranges::find(paths, cpu, &Path::cpu);
    return path != paths.end() ? *path : paths.front();
}

TraceId id_of_bridge(const PlatformDescription& firmware, const ComponentDescription& bridge) {
    const auto number = std::ranges::count_if(firmware.components, [&bridge](const ComponentDescription& each) {
        return each.type->bridges_messages() && each.base < bridge.base;
    });
    constexpr int odd_ids = (raw(last_source_id) + 1) / 2;
    const auto id = number < odd_ids ? 2 * number + 1 : 2 * (number - odd_ids + 1);
    return id <= raw(last_source_id) ? static_cast<TraceId>(id) : padding_id;
}

std::vector<CpuId> assign_trace_ids(std::vector<Path>& paths, const DriverParams& driver) {
    const DriverParams::TraceIds scheme = driver.id_scheme();
    std::map<const ComponentDescription*, std::set<TraceId>> taken;
    std::vector<CpuId> without;
    for (Path& path : paths) {
        std::set<TraceId>& used = taken[scheme == DriverParams::TraceIds::PerSink ? path.sink : nullptr];
        const auto try_id = [&](std::uint32_t number) {
            const auto id = static_cast<TraceId>(number);
            const bool is_free = number <= raw(last_source_id) && used.insert(id).second;
            path.trace_id = is_free ? id : padding_id;
            return is_free;
        };
        constexpr std::uint32_t first_legacy_id = 0x10;
        bool found = try_id(first_legacy_id + 2 * raw(path.cpu()));
        for (std::uint32_t id = raw(first_source_id);
             scheme != DriverParams::TraceIds::Legacy && !found && id <= raw(last_source_id); ++id) {
            found = try_id(id);
        }
        if (!found) {
            without.push_back(path.cpu());
        }
    }
    std::erase_if(paths, [](const Path& path) { return path.trace_id == padding_id; });
    return without;
}

}  // namespace tracefab::os
