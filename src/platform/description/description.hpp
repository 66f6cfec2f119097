// A platform as plain data. One that load_platform() returned is valid, and can be built.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/place.hpp"
#include "config/settings.hpp"
#include "platform/component_type.hpp"
#include "tracefab/system/latency_histogram.hpp"

namespace tracefab {

/// One of a platform's "values", to which parameters and clocks refer as "$NAME".
struct NamedValue {
    std::string name;
    std::string text;                ///< As the file or the last setting gives it, which may be another's "$NAME".
    std::vector<std::string> users;  ///< The paths that take it, also by way of other values, such as "funnel0.width".
};

struct ClockDescription {
    std::string name;  ///< The frequency itself, if a component gave that in place of a name.
    Frequency frequency;
    bool assumed = false;
    bool is_gated = false;  ///< Linux stops it while it uses none of the parts on it.
};

/// A link, as the component that it leaves sees it. Ports count from 0, as in a device tree.
struct Connection {
    unsigned output = 0;
    std::size_t target = 0;  ///< An index into PlatformDescription::components.
    unsigned input = 0;
};

/// A trigger pin of a component.
struct TriggerEnd {
    std::size_t component = 0;  ///< An index into PlatformDescription::components.
    std::string_view pin;       ///< One of its type's.

    bool operator==(const TriggerEnd&) const = default;
};

struct TriggerWire {
    TriggerEnd from;
    TriggerEnd to;
};

struct Window {
    Address base{};
    std::uint64_t size = 0;

    bool contains(Address address) const { return address >= base && address - base < size; }
    bool overlaps(const Window& other) const { return contains(other.base) || other.contains(base); }
};

struct ComponentDescription {
    std::string name;
    const ComponentType* type = nullptr;
    std::string description;
    std::optional<Address> base;
    std::optional<CpuId> cpu;    ///< A CPU's own number, or that of the CPU that it belongs to.
    std::uint32_t affinity = 0;  ///< A CPU's Aff2, Aff1 and Aff0, as in MPIDR.
    std::size_t clock = 0;       ///< An index into PlatformDescription::clocks.
    std::size_t second_clock = 0;
    std::optional<std::size_t> domain;  ///< Its power domain, as an index into PlatformDescription::components.
    ParameterValues parameters;
    std::vector<std::string> assumed;  ///< The keys whose values no document gives.
    bool gives_width = false;          ///< Whether the file or a setting gives the width of any of its ports.
    std::vector<Connection> outputs;   ///< By output number. They include an ETR's link to memory.
    Place place;                       ///< Of its name.
    Place base_place;
    std::map<std::string_view, LatencyHistogram> histograms;  ///< Each in place of the parameter of its name.

    bool has_registers() const { return base || type->has_system_registers; }
    /// An STM's stimulus ports.
    std::optional<Window> window() const;
    std::optional<std::uint64_t> find_parameter(std::string_view parameter_name) const;
    /// The parameter must be one of its type's.
    std::uint64_t parameter(std::string_view parameter_name) const;
    /// It does nothing if the type has no such parameter.
    void set_parameter(std::string_view parameter_name, std::uint64_t value);
    /// Those that its type lacks keep their defaults.
    template <class Params>
    Params params() const {
        Params result;
        for (const Parameter<Params>& entry : Params::table()) {
            entry.set(result, find_parameter(entry.info.name).value_or(entry.get(result)));
        }
        if constexpr (requires { Params::histograms(); }) {
            for (const auto& [parameter_name, member] : Params::histograms()) {
                result.*member =
                    histograms.contains(parameter_name) ? histograms.at(parameter_name) : LatencyHistogram{};
            }
        }
        return result;
    }
    /// Such as "20070000.etr"; empty if Linux has no such name for it.
    std::string old_linux_name() const;
};

/// Something that is done to a clock, a power domain, a core or a component.
struct PowerSwitch {
    enum class Target : std::uint8_t { Clock, Domain, Core, Component };
    enum class Action : std::uint8_t { Off, On, Reset, SetFrequency };

    Target target = Target::Clock;
    std::size_t index = 0;  ///< Into PlatformDescription::clocks for a clock, and otherwise into its components.
    Action action = Action::Off;
    Frequency frequency;
    Place place;
};

struct PlatformDescription {
    ComponentTypes types;  ///< The table that it was read with.
    std::string name;
    std::string description;
    std::vector<NamedValue> values;
    std::vector<ClockDescription> clocks;
    std::vector<ComponentDescription> components;  ///< In the file's order, then the ones supplied by default.
    std::vector<TriggerWire> triggers;             ///< As the file lists them, so without those of the cores' CTIs.
    std::multimap<Time, PowerSwitch> schedule;     ///< A run's own, and no part of the file.

    /// By its name or by Linux's old name; null if there is none.
    const ComponentDescription* find(std::string_view component_name) const;
    /// CPUs and sources in order of CPU number; others in the file's order.
    std::vector<const ComponentDescription*> with_role(Role role) const;
    /// Null if there is none. Every platform has a CPU, a register bus, a memory and timestamps.
    const ComponentDescription* first(Role role) const;
    /// Null if the CPU has no trace source.
    const ComponentDescription* source_of(CpuId cpu) const;
    std::size_t index_of(const ComponentDescription& component) const { return &component - components.data(); }
    const ComponentDescription& target(const Connection& link) const { return components[link.target]; }
    Frequency frequency_of(const ComponentDescription& component) const { return clocks[component.clock].frequency; }
};

/// The names of a component's inputs or outputs, by number.
std::vector<std::string> port_names(const ComponentDescription& component, const PortGroup& ports);

}  // namespace tracefab
