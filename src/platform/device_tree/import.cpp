#include "platform/device_tree/import.hpp"

#include <fmt/ranges.h>

#include <map>
#include <utility>

#include "platform/description/load.hpp"
#include "platform/device_tree/loops.hpp"
#include "platform/device_tree/naming.hpp"
#include "platform/device_tree/platform_file.hpp"
#include "platform/device_tree/pruning.hpp"
#include "platform/device_tree/triggers.hpp"
#include "text/names.hpp"

namespace tracefab::dt {
namespace {

std::vector<std::string> assumed_types(const Fabric& fabric) {
    std::map<std::string_view, Names> by_type;
    for (const Device& device : fabric.devices) {
        if (device.is_kept() && device.binding.type_is_assumed) {
            by_type[device.type().name].emplace_back(device.name);
        }
    }
    std::vector<std::string> lines;
    lines.reserve(by_type.size());
    for (const auto& [type, names] : by_type) {
        lines.push_back(fmt::format("type = {} for {}", type, fmt::join(names, ", ")));
    }
    return lines;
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
