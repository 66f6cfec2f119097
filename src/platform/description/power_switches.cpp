#include "platform/description/power_switches.hpp"

#include <fmt/core.h>

#include <array>

#include "config/quantities.hpp"
#include "platform/description/clocks.hpp"
#include "platform/description/components.hpp"
#include "platform/description/identifiers.hpp"

namespace tracefab {
namespace {

using Target = PowerSwitch::Target;
using Action = PowerSwitch::Action;

Time read_time(const Json& value) {
    const Time time = parse_time(value);
    if (time > seconds(1'000'000)) {
        throw value.error("the time must be at most 1000000 s");
    }
    return time;
}

PowerSwitch switch_of_clock(std::size_t index, const Json& state, const PlatformDescription& platform) {
    PowerSwitch change{.target = Target::Clock, .index = index};
    const std::string word = lower_case(trimmed(state.scalar()));
    if (word.find_first_of("0123456789.") == 0) {
        change.action = Action::SetFrequency;
        change.frequency = read_frequency(state);
        return change;
    }
    if (word != "on" && word != "off") {
        throw state.error(R"(a clock can be "off" or "on", or have a frequency such as "450 MHz")");
    }
    change.action = word == "on" ? Action::On : Action::Off;
    for (const ComponentDescription* cpu : platform.with_role(Role::Cpu)) {
        if (cpu->clock == index && change.action == Action::Off) {
            throw state.error(fmt::format("this clock is {0}'s, and cannot be stopped; switch {0} off", cpu->name));
        }
    }
    return change;
}

PowerSwitch switch_of_component(const ComponentDescription& part, const Json& state,
                                const PlatformDescription& platform) {
    // In the order of Action, twice over.
    static constexpr std::array<std::string_view, 5> words{"off", "on", "reset", "offline", "online"};
    const Role role = part.type->role;
    const Target target = role == Role::Cpu           ? Target::Core
                          : role == Role::PowerDomain ? Target::Domain
                                                      : Target::Component;
    const std::size_t choice = parse_choice(state, std::span(words).first(target == Target::Core ? 5 : 3), "state");
    const auto action = static_cast<Action>(choice % 3);
    if (target == Target::Component && !part.type->may_join_domain() && !part.type->has_power_of_core()) {
        throw state.error(part.name + " is part of the system, which is neither switched off nor reset");
    }
    if (target == Target::Component && action != Action::Reset) {
        throw state.error(
            part.type->has_power_of_core() ? fmt::format("{} has the power of {}; switch that", part.name,
                                                         platform.with_role(Role::Cpu)[raw(*part.cpu)]->name)
            : part.domain
                ? fmt::format("{} has the power of {}; switch that", part.name, platform.components[*part.domain].name)
                : fmt::format(R"({} is always on; give it a "domain", and switch that)", part.name));
    }
    for (const ComponentDescription* cpu : platform.with_role(Role::Cpu)) {
        if (cpu->domain == platform.index_of(part)) {
            throw state.error(fmt::format("{} follows its cores; switch those, such as {}", part.name, cpu->name));
        }
    }
    return {.target = target, .index = platform.index_of(part), .action = action};
}

}  // namespace

TimedSwitch parse_timed_switch(const Json& argument) {
    const std::string& text = argument.string();
    const std::size_t colon = text.find(':');
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || colon > equals) {
        throw argument.error("write TIME:NAME=STATE, like 2ms:cpu1=off");
    }
    const auto part = [&](std::size_t first, std::size_t end) {
        return Json(Json::Kind::String, std::string(trimmed(text.substr(first, end - first))), argument.place());
    };
    return {read_time(part(0, colon)), part(colon + 1, equals), part(equals + 1, text.size())};
}

std::vector<TimedSwitch> read_schedule(const Json& object) {
    std::vector<TimedSwitch> entries;
    for (const JsonMember& moment : object.members()) {
        const Time time = read_time({Json::Kind::String, moment.key, moment.place});
        for (const JsonMember& change : moment.value.members()) {
            entries.push_back({time, {Json::Kind::String, change.key, change.place}, change.value});
        }
    }
    return entries;
}

PowerSwitch read_switch(const Json& name, const Json& state, const PlatformDescription& platform) {
    const std::string& text = name.string();
    const std::string prefix = std::string(clocks_owner) + ".";
    PowerSwitch change;
    if (text.starts_with(prefix)) {
        change =
            switch_of_clock(known_clock(text.substr(prefix.size()), name.place(), platform.clocks), state, platform);
    } else if (const ComponentDescription* part = platform.find(text)) {
        change = switch_of_component(*part, state, platform);
    } else if (std::ranges::count(platform.clocks, text, &ClockDescription::name) != 0) {
        throw name.error(fmt::format("{} is a clock; write {}{}", in_quotes(text), prefix, text));
    } else {
        throw name.error(unknown_name("component", text, component_names(platform)));
    }
    change.place = name.place();
    return change;
}

void add_schedule(std::span<const TimedSwitch> entries, PlatformDescription& platform) {
    for (const TimedSwitch& entry : entries) {
        platform.schedule.emplace(entry.time, read_switch(entry.name, entry.state, platform));
    }
}

}  // namespace tracefab
