#include "platform/device_tree/reach.hpp"

#include <algorithm>

namespace tracefab::dt {
namespace {

std::vector<std::size_t> makers_of_trace(const Fabric& fabric) {
    std::vector<std::size_t> sources;
    for (std::size_t index = 0; index < fabric.devices.size(); ++index) {
        if (fabric.devices[index].type().makes_trace()) {
            sources.push_back(index);
        }
    }
    return sources;
}

}  // namespace

std::vector<std::size_t> reached_from(const Fabric& fabric, std::vector<std::size_t> starts) {
    std::vector<std::size_t> reached;
    std::vector<bool> is_seen(fabric.devices.size());
    for (std::size_t next = 0; next < starts.size(); ++next) {
        const std::size_t index = starts[next];
        if (fabric.devices[index].is_kept() && !is_seen[index]) {
            is_seen[index] = true;
            reached.push_back(index);
            for (const Connection& link : fabric.devices[index].outputs) {
                starts.push_back(link.target);
            }
        }
    }
    return reached;
}

std::vector<const Device*> sources_through(const Fabric& fabric, std::size_t index) {
    std::vector<const Device*> sources;
    for (const std::size_t source : makers_of_trace(fabric)) {
        if (std::ranges::count(reached_from(fabric, {source}), index) != 0) {
            sources.push_back(&fabric.devices[source]);
        }
    }
    return sources;
}

std::vector<std::size_t> feeders_of_idle_sinks(const Fabric& fabric) {
    std::vector<bool> is_fed(fabric.devices.size());
    for (const std::size_t index : reached_from(fabric, makers_of_trace(fabric))) {
        is_fed[index] = true;
    }
    const auto is_idle_sink = [&](std::size_t index) { return !is_fed[index] && fabric.devices[index].is_sink(); };
    std::vector<std::size_t> funnels;
    for (std::size_t index = 0; index < fabric.devices.size(); ++index) {
        const Device& device = fabric.devices[index];
        if (!device.stands_in && !device.type().inputs.count_parameter.empty() &&
            std::ranges::any_of(reached_from(fabric, {index}), is_idle_sink)) {
            funnels.push_back(index);
        }
    }
    return funnels;
}

}  // namespace tracefab::dt
