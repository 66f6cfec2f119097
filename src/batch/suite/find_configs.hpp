#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace tracefab {

struct SuiteEntry {
    std::filesystem::path config;
    std::string name;  ///< Unique in the suite, and fit to name a folder.
    bool is_from_folder = false;
};

struct FoundConfigs {
    std::vector<SuiteEntry> tests;
    std::vector<std::filesystem::path> skipped;  ///< JSON of another kind.
};

/// The files among `operands`, and the configs beneath the folders, each once. Throws InputError if one is missing.
FoundConfigs find_configs(std::span<const std::string> operands);

}  // namespace tracefab
