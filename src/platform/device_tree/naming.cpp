#include "platform/device_tree/naming.hpp"

#include <fmt/core.h>

#include <map>

namespace tracefab::dt {
namespace {

std::string name_prefix(const Device& device) {
    if (device.stands_in) {
        return "link";
    }
    if (device.type().registers == RegisterMap::Tmc) {
        return fmt::format("tmc_{}", device.type().name);
    }
    if (device.has_role(Role::Trigger)) {
        return device.cpu ? "cti_cpu" : "cti_sys";
    }
    return std::string(device.type().linux_name.empty() ? device.type().name : device.type().linux_name);
}

}  // namespace

void name_devices(Fabric& fabric) {
    std::map<std::string, unsigned> counts;
    // A module registers its driver for PrimeCells before the one for static links.
    for (const bool is_static : {false, true}) {
        for (Device& device : fabric.devices) {
            if (device.is_kept() && (device.binding.access == Access::None) == is_static) {
                const std::string prefix = name_prefix(device);
                device.name = fmt::format("{}{}", prefix, device.cpu ? raw(*device.cpu) : counts[prefix]++);
            }
        }
    }
}

}  // namespace tracefab::dt
