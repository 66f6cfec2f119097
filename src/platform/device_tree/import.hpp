// From a compiled device tree to a platform file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "platform/description/description.hpp"

namespace tracefab::dt {

struct ImportOptions {
    bool include_disabled = false;
};

struct ImportedPlatform {
    Json file;
    PlatformDescription description;  ///< What the file loads as.
    /// The assumptions that have no key in the file to be marked by.
    std::vector<std::string> unmarked_assumptions;
    /// What was left out or passed through.
    std::vector<std::string> warnings;
};

/// Throws InputError if the tree is damaged, or has no CPU's tracer with a path to a sink.
ImportedPlatform import_device_tree(const std::filesystem::path& dtb, ComponentTypes types,
                                    const ImportOptions& options = {});

}  // namespace tracefab::dt
