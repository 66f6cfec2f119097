#include "platform/description/load.hpp"

#include <algorithm>

#include "config/json_syntax.hpp"
#include "config/object_reader.hpp"
#include "host/lists.hpp"
#include "platform/description/addresses.hpp"
#include "platform/description/clocks.hpp"
#include "platform/description/components.hpp"
#include "platform/description/core_units.hpp"
#include "platform/description/extension.hpp"
#include "platform/description/links.hpp"
#include "platform/description/setting_targets.hpp"
#include "platform/description/trigger_wires.hpp"
#include "platform/description/values.hpp"

namespace tracefab {
namespace {

/// The host sets these aside at once, unlike the pages of the memory.
void check_buffer_total(const PlatformDescription& platform) {
    constexpr std::uint64_t most = 4 * gibibyte;
    std::uint64_t total = 0;
    for (const ComponentDescription& component : platform.components) {
        for (const auto& [info, value] : component.parameters) {
            const bool is_buffer = info->name == "size" || info->name == "sram_size" || info->name == "fifo_size";
            total += is_buffer && component.type->role != Role::Memory ? value : 0;
        }
        if (total > most) {
            throw component.place.error(
                "with this component the RAMs and FIFOs total more than 4 GiB, which is the limit; make some smaller");
        }
    }
}

bool is_a_file(const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::exists(path, error) && !std::filesystem::is_directory(path, error);
}

/// The file, the one that it extends, and so on.
std::vector<std::pair<std::filesystem::path, Json>> read_chain(const std::filesystem::path& file,
                                                               const std::filesystem::path& shipped) {
    std::vector<std::pair<std::filesystem::path, Json>> chain{{file, read_json(file)}};
    for (check_format(chain.back().second, platform_format); const Json* base = chain.back().second.find("extends");
         check_format(chain.back().second, platform_format)) {
        if (chain.size() > max_platform_bases) {
            throw base->error(
                fmt::format("these platforms extend each other in a circle, or more than {} deep", max_platform_bases));
        }
        const std::filesystem::path folder = chain.back().first.parent_path();
        const std::filesystem::path next = find_platform(*base, shipped.empty() ? folder : shipped, folder);
        chain.emplace_back(next, read_json(next));
    }
    return chain;
}

}  // namespace

PlatformDescription describe_platform(const Json& root, ComponentTypes types, std::span<const Setting> settings) {
    check_format(root, platform_format);
    const ObjectReader file(root, names_of(platform_keys));
    PlatformDescription platform{.types = types, .name = file.get("name").string()};
    NamedValues values(file, settings);
    platform.clocks = read_clocks(file, settings, values);
    if (const Json* description = file.find("description")) {
        platform.description = description->string();
    }
    read_components(file.get("components"), settings, values, platform);
    platform.values = values.finish();
    for (const Setting& setting : settings) {
        check_path(setting, platform);
    }
    if (const Json* gated = file.find("gated_clocks")) {
        read_gated_clocks(*gated, platform);
    }
    check_buffer_total(platform);
    check_addresses(platform);
    read_links(file.get("links"), file.find("extends") != nullptr, platform);
    check_core_ctis(platform);
    if (const Json* triggers = file.find("triggers")) {
        read_trigger_wires(*triggers, platform);
    }
    return platform;
}

PlatformDescription load_platform(const std::filesystem::path& file, ComponentTypes types,
                                  std::span<const Setting> settings, const std::filesystem::path& shipped) {
    const auto chain = read_chain(file, shipped);
    Json whole = chain.back().second;
    for (auto own = chain.rbegin() + 1; own != chain.rend(); ++own) {
        whole = extend_platform(whole, own->second, types);
    }
    return describe_platform(whole, types, settings);
}

std::vector<std::filesystem::path> platform_sources(const std::filesystem::path& file,
                                                    const std::filesystem::path& shipped) {
    return list_of(read_chain(file, shipped), [](const auto& link) { return link.first; });
}

std::vector<std::filesystem::path> platform_files(const std::filesystem::path& folder) {
    std::vector<std::filesystem::path> files;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".json" && is_a_file(entry.path())) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files, {}, [](const auto& file) { return file.stem(); });
    return files;
}

std::filesystem::path find_platform(const Json& name_or_file, const std::filesystem::path& folder,
                                    const std::filesystem::path& relative_to) {
    const std::string& text = name_or_file.string();
    std::vector<std::string> names;
    for (const std::filesystem::path& file : platform_files(folder)) {
        if (lower_case(names.emplace_back(file.stem().string())) == lower_case(text)) {
            return file;
        }
    }
    std::filesystem::path path = relative_to / text;
    if (is_a_file(path)) {
        return path;
    }
    if (text.find_first_of("/.") != std::string::npos) {
        throw name_or_file.error("there is no platform file " + path.string() + "; check the path");
    }
    throw name_or_file.error(unknown_name("platform", text, Names(names.begin(), names.end())));
}

}  // namespace tracefab
