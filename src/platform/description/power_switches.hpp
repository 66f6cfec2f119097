// Reading what users switch: "clocks.atclk" to "off" or to "450 MHz", a power domain or a CPU to "off", a part to
// "reset".
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "config/json.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

/// An entry of a run's schedule, as the user wrote it.
struct TimedSwitch {
    Time time;
    Json name;
    Json state;
};

/// From the argument of --at: TIME:NAME=STATE.
TimedSwitch parse_timed_switch(const Json& argument);
/// From an object such as {"2 ms": {"cpu1": "off"}}.
std::vector<TimedSwitch> read_schedule(const Json& object);

PowerSwitch read_switch(const Json& name, const Json& state, const PlatformDescription& platform);
void add_schedule(std::span<const TimedSwitch> entries, PlatformDescription& platform);

}  // namespace tracefab
