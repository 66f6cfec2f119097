// A register script as it was written, with what it includes. It has not met a platform yet.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "config/json.hpp"

namespace tracefab::script {

struct Source {
    static constexpr std::uint64_t default_max_steps = 2'000'000;

    std::string name;                          ///< Of its file, without the folder.
    std::vector<std::filesystem::path> files;  ///< Its own, then those that it includes.
    std::map<std::string, Json> constants;
    std::map<std::string, Json> procedures;
    std::vector<JsonMember> cpus;  ///< Each with its list of steps.
    std::uint64_t max_steps = default_max_steps;
};

Source read_source(const std::filesystem::path& file);
/// From the "script" of a config: the script itself, or a path relative to the config.
Source read_source(const Json& value, const std::filesystem::path& config);

}  // namespace tracefab::script
