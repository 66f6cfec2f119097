#include "platform/description/clocks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/object_reader.hpp"
#include "platform/description/identifiers.hpp"
#include "platform/description/load.hpp"
#include "text/names.hpp"
#include "tracefab/base/time/clock.hpp"

namespace tracefab {
namespace {

bool starts_like_a_number(std::string_view text) {
    return text.find_first_of("0123456789.-") == 0;
}

/// The number of clocks if none has the name.
std::size_t clock_index(std::string_view name, const std::vector<ClockDescription>& clocks) {
    return std::ranges::find(clocks, name, &ClockDescription::name) - clocks.begin();
}

}  // namespace

Frequency read_frequency(const Json& value) {
    const Frequency frequency = parse_frequency(value);
    if (frequency == Frequency{} || frequency > ClockDomain::fastest) {
        throw value.error(fmt::format("a clock of {} is out of range; use 1 Hz to {}", format_frequency(frequency),
                                      format_frequency(ClockDomain::fastest)));
    }
    return frequency;
}

std::size_t known_clock(std::string_view name, const Place& place, const std::vector<ClockDescription>& clocks) {
    return require_known("clock", name, names_of(clocks, &ClockDescription::name), place);
}

std::vector<ClockDescription> read_clocks(const ObjectReader& root, std::span<const Setting> settings,
                                          NamedValues& values) {
    const Owner owner = section_owner(clocks_owner, settings);
    std::vector<ClockDescription> clocks;
    std::vector<bool> are_set;
    const auto add = [&](std::string_view name, const Json* written) {
        const auto [value, is_set] = values.take(owner, name, written);
        clocks.push_back({std::string(name), value != nullptr ? read_frequency(*value) : assumed_system_frequency,
                          value == nullptr});
        are_set.push_back(is_set);
    };
    if (const Json* declared = root.find("clocks")) {
        for (const JsonMember& member : declared->members()) {
            if (clocks.size() > max_components) {
                throw member.place.error(fmt::format("too many clocks; the limit is {}", max_components));
            }
            check_identifier(member);
            add(member.key, &member.value);
        }
    }
    if (clock_index(default_system_clock, clocks) == clocks.size()) {
        add(default_system_clock, nullptr);
    }
    if (const Json* assumed = root.find("assumed_clocks")) {
        for (const Json& name : assumed->elements()) {
            const std::size_t index = known_clock(name.string(), name.place(), clocks);
            clocks[index].assumed = !are_set[index];
        }
    }
    return clocks;
}

std::size_t resolve_clock(const Json& value, std::vector<ClockDescription>& clocks) {
    if (!starts_like_a_number(value.scalar())) {
        return known_clock(value.string(), value.place(), clocks);
    }
    const Frequency frequency = read_frequency(value);
    const std::string name = format_frequency(frequency);
    const std::size_t index = clock_index(name, clocks);
    if (index == clocks.size()) {
        clocks.push_back({.name = name, .frequency = frequency});
    }
    return index;
}

bool is_unnamed(const ClockDescription& clock) {
    return starts_like_a_number(clock.name);
}

void read_gated_clocks(const Json& list, PlatformDescription& platform) {
    for (const Json& name : list.elements()) {
        const std::size_t index = known_clock(name.string(), name.place(), platform.clocks);
        for (const ComponentDescription& user : platform.components) {
            const Role role = user.type->role;
            const bool is_always_needed = role == Role::Cpu || user.type->is_memory_bus() ||
                                          role == Role::RegisterBus || role == Role::Memory || role == Role::Timestamps;
            if (is_always_needed && user.clock == index) {
                throw name.error(
                    fmt::format("{} is on this clock and needs it all the time; give one of them another", user.name));
            }
        }
        platform.clocks[index].is_gated = true;
    }
}

}  // namespace tracefab
