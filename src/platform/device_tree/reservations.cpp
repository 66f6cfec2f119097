#include "platform/device_tree/reservations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/device_tree/reach.hpp"

namespace tracefab::dt {
namespace {

using Sources = std::vector<const Device*>;

/// `objection` gets a reserved link and the sources that reach it, and gives a reason to leave it out, or none.
void drop_reservations(Fabric& fabric, auto objection) {
    for (std::size_t index = 0; index < fabric.devices.size(); ++index) {
        Device& device = fabric.devices[index];
        if (!device.is_kept() || device.reservations.empty()) {
            continue;
        }
        const Sources sources = sources_through(fabric, index);
        if (sources.empty()) {
            continue;
        }
        for (const Reservation& reserved : device.reservations) {
            const auto link = std::ranges::find_if(device.outputs, [&reserved](const Connection& each) {
                return each.output == reserved.output && each.target == reserved.target;
            });
            const std::string reason = link != device.outputs.end() ? objection(device, reserved, sources) : "";
            if (reason.empty()) {
                continue;
            }
            device.outputs.erase(link);
            const std::string cause =
                fmt::format("keeps its output {} for {}, {}", reserved.output, reserved.source->path(), reason);
            if (device.outputs.empty() && !device.is_sink()) {
                device.absence = cause;
            } else {
                fabric.warnings.push_back(fmt::format("{} {}; that link is left out", device.node->path(), cause));
            }
        }
    }
}

}  // namespace

void drop_unused_reservations(Fabric& fabric) {
    drop_reservations(fabric, [](const Device&, const Reservation& reserved, const Sources& sources) {
        return std::string(
            std::ranges::count(sources, reserved.source, &Device::node) == 0 ? "whose trace does not get there" : "");
    });
}

void drop_shared_reservations(Fabric& fabric) {
    drop_reservations(fabric, [](const Device& device, const Reservation& reserved, Sources others) {
        std::erase_if(others, [&reserved](const Device* source) { return source->node == reserved.source; });
        if (others.empty()) {
            return std::string();
        }
        const auto tracer = std::ranges::find_if(others, &Device::is_source);
        std::string reason =
            fmt::format("but a filter by source is not modelled, and {} {}",
                        (tracer != others.end() ? *tracer : others.front())->node->path(), would_get_through);
        if (tracer == others.end()) {
            throw device.node->error(
                fmt::format("its output {} is for {}, {}", reserved.output, reserved.source->path(), reason));
        }
        return reason;
    });
}

}  // namespace tracefab::dt
