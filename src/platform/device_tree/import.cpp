#include "platform/device_tree/import.hpp"

#include <fmt/core.h>

#include <utility>

#include "platform/device_tree/loops.hpp"
#include "platform/device_tree/naming.hpp"
#include "platform/device_tree/platform_file.hpp"
#include "platform/device_tree/pruning.hpp"
#include "platform/load.hpp"

namespace tracefab::dt {
namespace {

void note_what_no_key_holds(const Device& device, ImportedPlatform& imported) {
    if (device.binding.type_is_assumed) {
        imported.unmarked_assumptions.push_back(
            fmt::format("{} is an ETR, though {} could be any kind of TMC", device.name, device.node->path()));
    }
    if (const std::optional<std::uint32_t> size = device.node->cell("arm,buffer-size")) {
        imported.warnings.push_back(
            fmt::format("a platform does not hold the arm,buffer-size of {}; give `run --sysfs` --buffer-size {}",
                        device.name, *size));
    }
}

}  // namespace

ImportedPlatform import_device_tree(const std::filesystem::path& dtb, const ImportOptions& options) {
    const Tree tree(dtb);
    const std::vector<CpuNode> cpus = read_cpus(tree);
    Fabric fabric = read_fabric(tree, cpus, options.include_disabled);
    name_devices(fabric);
    open_loops(fabric);
    prune(fabric, tree);
    const MemoryBank memory = choose_memory(tree, fabric);
    place_system_register_etms(fabric, memory.region);

    ImportedPlatform imported{.file = platform_file(tree, cpus, fabric, memory),
                              .warnings = std::move(fabric.warnings)};
    imported.description = describe_platform(imported.file);
    imported.unmarked_assumptions.push_back(
        fmt::format("Linux boots on {}, so that is cpu0", cpus.front().node->path()));
    for (const Device& device : fabric.devices) {
        if (device.is_kept()) {
            note_what_no_key_holds(device, imported);
        }
    }
    return imported;
}

}  // namespace tracefab::dt
