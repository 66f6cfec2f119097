#include "platform/device_tree/import.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "host/lists.hpp"
#include "platform/description/load.hpp"
#include "platform/device_tree/platform_file.hpp"
#include "platform/device_tree/pruning.hpp"
#include "platform/device_tree/reach.hpp"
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
    if (!device.type().binding.device.empty()) {
        return std::string(device.type().binding.device);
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

ImportedPlatform platform_of(Fabric fabric, const Tree& tree, std::span<const CpuNode> cpus) {
    prune(fabric, tree);
    wire_triggers(fabric);
    warn_of_absences(fabric);
    const MemoryBank memory = choose_memory(tree, fabric);
    place_system_register_etms(fabric, memory.region);

    ImportedPlatform imported{.file = platform_file(tree, cpus, fabric, memory),
                              .unmarked_assumptions = assumed_types(fabric),
                              .warnings = std::move(fabric.warnings)};
    imported.description = describe_platform(imported.file, fabric.types);
    imported.unmarked_assumptions.push_back(
        fmt::format("Linux boots on {}, so that is cpu0", cpus.front().node->path()));
    return imported;
}

constexpr std::string_view is_at_fault = "carries no CPU's trace, and cannot be taken as it is";

/// STMs and CTIs carry no CPU's trace, so one that cannot be imported must not cost the rest.
std::vector<std::size_t> extras_of(const Fabric& fabric) {
    std::vector<std::size_t> extras;
    for (std::size_t index = 0; index < fabric.devices.size(); ++index) {
        const Device& device = fabric.devices[index];
        if (device.is_kept() && (device.has_role(Role::SystemSource) || device.has_role(Role::Trigger))) {
            extras.push_back(index);
        }
    }
    return extras;
}

/// Takes back as many of these extras as will load, by halves, so that a few odd ones among many cost few tries.
void readmit(std::span<const std::size_t> extras, Fabric& fabric, const std::function<void()>& attempt,
             unsigned& tries_left) {
    if (extras.empty() || tries_left == 0) {
        return;
    }
    --tries_left;
    const auto set_absence = [&](std::string_view absence) {
        std::ranges::for_each(extras, [&](std::size_t index) { fabric.devices[index].absence = absence; });
    };
    set_absence("");
    try {
        attempt();
    } catch (const InputError& error) {
        set_absence(is_at_fault);
        if (extras.size() == 1) {
            fabric.warnings.push_back(
                fmt::format("{} is left out over this: {}", fabric.devices[extras.front()].node->path(), error.what()));
        } else {
            readmit(extras.first(extras.size() / 2), fabric, attempt, tries_left);
            readmit(extras.subspan(extras.size() / 2), fabric, attempt, tries_left);
        }
    }
}

}  // namespace

ImportedPlatform import_device_tree(const std::filesystem::path& dtb, ComponentTypes types,
                                    const ImportOptions& options) {
    const Tree tree(dtb);
    const std::vector<CpuNode> cpus = read_cpus(tree);
    Fabric fabric = read_fabric(tree, types, cpus, options.include_disabled);
    name_devices(fabric);

    std::vector<std::size_t> extras = extras_of(fabric);
    // Configs may name any sink of the board, so even one that gets no trace stays if it can.
    for (const std::size_t index : feeders_of_idle_sinks(fabric)) {
        fabric.devices[index].feeds_idle_sink = true;
        extras.push_back(index);
    }
    for (const std::size_t index : extras) {
        fabric.devices[index].absence = is_at_fault;
    }
    const auto attempt = [&] { platform_of(fabric, tree, cpus); };
    attempt();  // What is wrong now is wrong on the CPUs' paths.
    unsigned tries_left = 64;
    readmit(extras, fabric, attempt, tries_left);
    return platform_of(fabric, tree, cpus);
}

}  // namespace tracefab::dt
