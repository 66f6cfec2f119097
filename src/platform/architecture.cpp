#include "platform/architecture.hpp"

#include <map>

#include "host/lists.hpp"
#include "platform/description/load.hpp"
#include "platform/description/riscv_paths.hpp"

namespace tracefab {

const ArchitectureLevel& level_of(const PlatformDescription& platform) {
    const ArchitectureLevel* lowest = nullptr;
    for (const ComponentDescription& component : platform.components) {
        if (const ArchitectureLevel* level = component.type->model.level(component)) {
            lowest = lowest == nullptr || level < lowest ? level : lowest;
        }
    }
    return lowest != nullptr ? *lowest : isa_of(platform).levels.front();
}

std::vector<std::string> platforms_with(const Isa& isa, const ArchitectureLevel& level,
                                        const std::filesystem::path& folder, ComponentTypes types) {
    std::multimap<const ArchitectureLevel*, std::string> by_level;
    for (const std::filesystem::path& file : platform_files(folder)) {
        const PlatformDescription platform = load_platform(file, types);
        if (&isa_of(platform) == &isa && &level_of(platform) >= &level) {
            by_level.emplace(&level_of(platform), file.stem());
        }
    }
    return list_of(by_level, [](const auto& entry) { return entry.second; });
}

}  // namespace tracefab
