#include "platform/architecture.hpp"

#include "platform/description/load.hpp"
#include "platform/description/riscv_paths.hpp"
#include "tracefab/etm4/etm4.hpp"

namespace tracefab {

const ArchitectureLevel& level_of(const PlatformDescription& platform) {
    const ArchitectureLevel* lowest = nullptr;
    for (const ComponentDescription& component : platform.components) {
        if (component.is("etm4")) {
            const ArchitectureLevel* level = &component.params<Etm4Params>().level();
            lowest = lowest == nullptr || level < lowest ? level : lowest;
        }
    }
    return lowest != nullptr ? *lowest : isa_of(platform).levels.front();
}

std::vector<std::string> platforms_with(const Isa& isa, const ArchitectureLevel& level,
                                        const std::filesystem::path& folder) {
    std::vector<std::string> names;
    for (const std::filesystem::path& file : platform_files(folder)) {
        const PlatformDescription platform = load_platform(file);
        if (&isa_of(platform) == &isa && &level_of(platform) >= &level) {
            names.push_back(file.stem());
        }
    }
    return names;
}

}  // namespace tracefab
