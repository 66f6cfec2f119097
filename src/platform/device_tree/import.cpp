#include "platform/device_tree/import.hpp"

#include <fmt/ranges.h>

#include <map>
#include <utility>

#include "host/lists.hpp"
#include "platform/description/load.hpp"
#include "platform/device_tree/loops.hpp"
#include "platform/device_tree/platform_file.hpp"
#include "platform/device_tree/pruning.hpp"
#include "platform/device_tree/triggers.hpp"
#include "text/names.hpp"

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

/// Names the kept devices as Linux 6.12 does when no probe is deferred. Call it before pruning, since Linux also
/// counts the devices that we have no use for.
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

std::vector<std::string> assumed_types(const Fabric& fabric) {
    std::map<std::string_view, Names> by_type;
    for (const Device& device : fabric.devices) {
        if (device.is_kept() && device.binding.type_is_assumed) {
            by_type[device.type().name].emplace_back(device.name);
        }
    }
    return list_of(by_type, [](const auto& entry) {
        return fmt::format("type = {} for {}", entry.first, fmt::join(entry.second, ", "));
    });
}

}  // namespace

ImportedPlatform import_device_tree(const std::filesystem::path& dtb, ComponentTypes types,
                                    const ImportOptions& options) {
    const Tree tree(dtb);
    const std::vector<CpuNode> cpus = read_cpus(tree);
    Fabric fabric = read_fabric(tree, types, cpus, options.include_disabled);
    name_devices(fabric);
    open_loops(fabric);
    prune(fabric, tree);
    wire_triggers(fabric);
    warn_of_absences(fabric);
    const MemoryBank memory = choose_memory(tree, fabric);
    place_system_register_etms(fabric, memory.region);

    ImportedPlatform imported{.file = platform_file(tree, cpus, fabric, memory),
                              .unmarked_assumptions = assumed_types(fabric),
                              .warnings = std::move(fabric.warnings)};
    imported.description = describe_platform(imported.file, types);
    imported.unmarked_assumptions.push_back(
        fmt::format("Linux boots on {}, so that is cpu0", cpus.front().node->path()));
    return imported;
}

}  // namespace tracefab::dt
