#include "platform/description/setting_targets.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "config/name_pattern.hpp"
#include "config/object_reader.hpp"
#include "platform/description/clocks.hpp"
#include "platform/description/components.hpp"
#include "platform/description/identifiers.hpp"

namespace tracefab {
namespace {

bool is_of_software(const Setting& setting) {
    return std::ranges::count(software_owners, setting.owner()) != 0;
}

Names named_clocks(const PlatformDescription& platform) {
    Names names;
    for (const ClockDescription& clock : platform.clocks) {
        if (!is_unnamed(clock)) {
            names.push_back(clock.name);
        }
    }
    return names;
}

/// Like require_known(), for a name or a pattern.
void require_match(const std::string& what, std::string_view pattern, const Names& known, const Place& place) {
    constexpr std::size_t most_named = 40;
    if (!is_pattern(pattern)) {
        require_known(what, pattern, known, place);
    } else if (std::ranges::none_of(known, [pattern](std::string_view name) { return matches_name(pattern, name); })) {
        const std::string others = fmt::format(
            "the names are {}{}", fmt::join(std::span(known).first(std::min(known.size(), most_named)), ", "),
            known.size() > most_named ? ", ..." : "");
        throw place.error(
            fmt::format("{} matches no {}; {}", in_quotes(pattern), what, known.empty() ? "there are none" : others));
    }
}

void check_component_path(const Setting& setting, const PlatformDescription& platform) {
    Names owners = component_names(platform);
    if (!is_pattern(setting.owner())) {
        owners.insert(owners.end(), {clocks_owner, values_owner});
        owners.insert(owners.end(), software_owners.begin(), software_owners.end());
    }
    require_match("component", setting.owner(), owners, setting.place);
    std::set<std::string_view> keys;
    for (const ComponentDescription& component : platform.components) {
        if (matches_name(setting.owner(), component.name)) {
            const Names own = settable_keys(*component.type);
            keys.insert(own.begin(), own.end());
        }
    }
    require_match(fmt::format("{} parameter", setting.owner()), setting.parameter(), Names(keys.begin(), keys.end()),
                  setting.place);
}

}  // namespace

bool sets_named_value(const Setting& setting, const PlatformDescription& platform) {
    return setting.owner() == values_owner && platform.find(values_owner) == nullptr;
}

std::vector<std::string> targets_of(const Setting& setting, const PlatformDescription& platform) {
    std::vector<std::string> targets;
    const auto add_matches = [&](std::string_view owner, const Names& keys) {
        for (const std::string_view key : keys) {
            if (matches_name(setting.parameter(), key)) {
                targets.push_back(fmt::format("{}.{}", owner, key));
            }
        }
    };
    if (is_of_software(setting)) {
        targets.push_back(setting.path);
    } else if (setting.owner() == clocks_owner) {
        add_matches(clocks_owner, named_clocks(platform));
    } else if (sets_named_value(setting, platform)) {
        for (const NamedValue& value : platform.values) {
            if (matches_name(setting.parameter(), value.name)) {
                targets.insert(targets.end(), value.users.begin(), value.users.end());
            }
        }
    } else {
        for (const ComponentDescription& component : platform.components) {
            if (matches_name(setting.owner(), component.name)) {
                add_matches(component.name, settable_keys(*component.type));
            }
        }
    }
    return targets;
}

void check_path(const Setting& setting, const PlatformDescription& platform) {
    if (is_of_software(setting)) {
        if (is_pattern(setting.parameter())) {
            throw setting.place.error("wildcards are for the platform; name each parameter of the software");
        }
    } else if (setting.owner() == clocks_owner) {
        require_match("clock", setting.parameter(), named_clocks(platform), setting.place);
    } else if (sets_named_value(setting, platform)) {
        require_match("value", setting.parameter(), names_of(platform.values, &NamedValue::name), setting.place);
    } else {
        check_component_path(setting, platform);
    }
}

}  // namespace tracefab
