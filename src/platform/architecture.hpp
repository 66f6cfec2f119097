// Which instructions a platform's CPUs have.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platform/description/description.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// The lowest among its cores, since a task may run on any of them.
const ArchitectureLevel& level_of(const PlatformDescription& platform);

/// The names of those in the folder that have this level, or a later one. The oldest come first.
std::vector<std::string> platforms_with(const Isa& isa, const ArchitectureLevel& level,
                                        const std::filesystem::path& folder, ComponentTypes types);

}  // namespace tracefab
