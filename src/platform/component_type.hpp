// What a platform file may say about each type of component, and how one is made.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace tracefab {

class ClockDomain;
class Component;
struct ComponentDescription;

enum class Role : std::uint8_t {
    Cpu,
    Source,  ///< Traces the CPU that its "cpu" key names, on that CPU's clock.
    Link,
    Sink,     ///< May also pass trace on, as an ETF does.
    Bus,      ///< Lies between an ETR and memory.
    Trigger,  ///< Carries triggers, and no trace.
    System,   ///< A platform has at most one of each such type.
};

/// Whether a component has a "base" address.
enum class Base : std::uint8_t { None, Optional, Required };

enum class Protocol : std::uint8_t { Atb, Axi };

/// A type's inputs or outputs. With a count or a parameter that gives one, they are numbered: in0, in1.
struct PortGroup {
    std::string_view name;
    std::string_view width_parameter;
    std::string_view count_parameter;
    unsigned count = 0;
    Protocol protocol = Protocol::Atb;
    bool one_for_each_link = false;  ///< The component makes as many as are linked.
};

/// The names of a type's trigger pins.
struct TriggerPins {
    std::span<const std::string_view> inputs;
    std::span<const std::string_view> outputs;
};

/// The C++ class behind a type.
struct Model {
    ParameterValues (*defaults)();
    std::unique_ptr<Component> (*build)(const ComponentDescription&, ClockDomain& clock, ClockDomain& second_clock);
};

struct ComponentType {
    std::string_view name;
    Model model;
    Role role = Role::Link;
    Base base = Base::None;
    PortGroup inputs;
    PortGroup outputs;
    std::string_view second_clock;  ///< The key that names it, if there is one.
    std::string_view linux_name;    ///< What follows the address in Linux's old device names.
    std::string_view meaning;
    TriggerPins triggers;
};

std::span<const ComponentType> component_types();

}  // namespace tracefab
