// From a platform file to a valid description. Every fault is an InputError with its place.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "config/json.hpp"
#include "config/object_reader.hpp"
#include "config/settings.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

inline constexpr std::uint64_t platform_format = 1;
inline constexpr std::size_t max_components = 4096;
inline constexpr std::size_t max_platform_bases = 16;

inline constexpr std::array<KeyInfo, 11> platform_keys{{
    {"format", "The version of the file's format: 1"},
    {"extends", "The name or the file of a platform from which this one differs"},
    {"name", "What the board is called"},
    {"description", "Text for the reader"},
    {"values", "Names with values, to which parameters and clocks refer as $NAME"},
    {"clocks", "Names with frequencies"},
    {"assumed_clocks", "The clocks whose frequency no document gives"},
    {"gated_clocks", "The clocks that Linux stops while it uses none of the parts on them"},
    {"components", "Names with objects"},
    {"links", "Pairs of an output and an input"},
    {"triggers", "Pairs of a trigger output and a trigger input"},
}};

/// Settings of the `software_owners` are left to the caller; any other must name a value, a clock or a component.
PlatformDescription describe_platform(const Json& root, ComponentTypes types, std::span<const Setting> settings = {});
/// A platform that it extends by name is looked for in `shipped`, or without that beside the file.
PlatformDescription load_platform(const std::filesystem::path& file, ComponentTypes types,
                                  std::span<const Setting> settings = {}, const std::filesystem::path& shipped = {});

/// The file, and those that it extends.
std::vector<std::filesystem::path> platform_sources(const std::filesystem::path& file,
                                                    const std::filesystem::path& shipped);

/// The platform files in a folder, sorted by name.
std::vector<std::filesystem::path> platform_files(const std::filesystem::path& folder);

/// The file that NAME or FILE means: NAME.json in `folder`, or else a path, taken from `relative_to` if relative.
std::filesystem::path find_platform(const Json& name_or_file, const std::filesystem::path& folder,
                                    const std::filesystem::path& relative_to = {});

}  // namespace tracefab
