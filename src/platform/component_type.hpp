// All that the simulator knows of a type of component. Other code asks for these traits, and never for a name.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "config/settings.hpp"

namespace tracefab {

class ClockDomain;
class Component;
struct ArchitectureLevel;
struct ComponentDescription;
struct Isa;

namespace os {
class Device;
struct LinuxMachine;
}  // namespace os

enum class Role : std::uint8_t {
    Cpu,
    Source,        ///< Traces the CPU that its "cpu" key names, on that CPU's clock.
    SystemSource,  ///< Traces no CPU: software writes to it, as to an STM.
    Link,
    Sink,        ///< May also pass trace on, as an ETF does.
    Translator,  ///< Changes the addresses at which a sink writes.
    Interconnect,
    Iommu,    ///< Takes the time of translating on the way to memory. Software does not see it.
    Trigger,  ///< Carries triggers, and no trace.
    Stub,     ///< Has only its IDs, for tools that look for it.
    PowerDomain,
    // A platform has at most one of each from here on.
    RegisterBus,
    Memory,
    RomTable,
    Timestamps,
};

/// Whether a component has a "base" address.
enum class Base : std::uint8_t { None, Optional, Required };

/// Where a sink puts trace.
enum class Store : std::uint8_t { None, OwnRam, Memory, Pins };

/// Whose registers a type has, for scripts, debuggers and reports that read them.
enum class RegisterMap : std::uint8_t { Own, Etm4, RiscvEncoder, Tmc, Trbe, Etb10, RiscvRamSink };

enum class Protocol : std::uint8_t {
    Atb,
    Messages,  ///< Of RISC-V encoders, which cross ATB sockets whole and without an ID.
    AtbOrMessages,
    Axi,
};

/// A type's inputs or outputs. With a count or a parameter that gives one, they are numbered: in0, in1.
struct PortGroup {
    std::string_view name;
    std::string_view width_parameter;
    std::string_view count_parameter;
    unsigned count = 0;
    Protocol protocol = Protocol::Atb;
    bool one_for_each_link = false;  ///< The component makes as many as are linked.

    constexpr bool exists() const { return !name.empty(); }
    constexpr bool is_numbered() const { return count != 0 || !count_parameter.empty(); }
    constexpr bool is_axi() const { return protocol == Protocol::Axi; }
};

inline constexpr PortGroup atb_in{"in", "width"};
inline constexpr PortGroup atb_out{"out", "width"};
inline constexpr PortGroup axi_master{.name = "axi", .protocol = Protocol::Axi};

/// The names of a type's trigger pins.
struct TriggerPins {
    std::span<const std::string_view> inputs;
    std::span<const std::string_view> outputs;
};

/// A second range of addresses, which is not on the register bus: `count` blocks of `block` bytes.
struct WindowShape {
    std::string_view socket;
    std::string_view base_parameter;
    std::string_view count_parameter;
    std::uint32_t block = 0;
    std::string_view reg_name;  ///< In a device tree.

    constexpr bool exists() const { return !socket.empty(); }
};

/// The C++ class behind a type. `model<Module, Params>` makes one.
struct Model {
    ParameterValues (*defaults)() = nullptr;
    std::unique_ptr<Component> (*build)(const ComponentDescription&, ClockDomain& clock,
                                        ClockDomain& second_clock) = nullptr;
    /// The instructions of a source's core; it gives null unless its parameters say.
    const ArchitectureLevel* (*level)(const ComponentDescription&) = nullptr;
    /// Whether a histogram may take the place of a parameter's time.
    bool (*takes_histogram)(std::string_view parameter) = [](std::string_view /*parameter*/) { return false; };
};

/// The class that programs a type in the Linux model. `os::driver<Class>` makes one.
struct Driver {
    std::unique_ptr<os::Device> (*make)(os::LinuxMachine&, const ComponentDescription&) = nullptr;
    Role role = Role::Link;  ///< What it can drive.
};

/// How a device tree describes a type, on import and for a guest.
struct DeviceTreeBinding {
    enum class Access : std::uint8_t { Memory, SystemRegisters, None };
    struct Compatible {
        std::string_view text;
        Access access = Access::Memory;
    };

    std::span<const Compatible> compatibles;  ///< A guest is given the first that suits.
    std::span<const std::uint32_t> parts;     ///< Arm's part numbers.
    std::string_view module;                  ///< Of Linux's driver.
    std::string_view device;                  ///< How Linux's names of its devices begin, unless with `linux_name`.
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): entries give the fields in this order, which reads best.
struct ComponentType {
    std::string_view name;
    std::string_view meaning;
    Role role = Role::Link;
    Model model;
    Driver driver;  ///< Every source, link and sink that can have a base needs one.
    Base base = Base::None;
    PortGroup inputs;
    PortGroup outputs;
    Store store = Store::None;
    const Isa* traces = nullptr;  ///< A source's instruction set.
    RegisterMap registers = RegisterMap::Own;
    TriggerPins triggers;
    std::string_view second_clock;  ///< The key that names it, if there is one.
    bool fits_links = false;        ///< Its widths are those of its neighbours, unless a file gives them.
    std::string_view linux_name;    ///< What follows the address in Linux's old device names.
    DeviceTreeBinding binding;
    /// In place of a base. Its model is then a CoreUnit of the CPU that its "cpu" key names.
    bool has_system_registers = false;
    WindowShape window;
    /// A CTI in the CPU that its "cpu" key names. The architecture gives its wires to that CPU's tracer.
    bool is_core_cti = false;

    constexpr bool makes_trace() const { return role == Role::Source || role == Role::SystemSource; }
    constexpr bool is_on_trace_path() const { return makes_trace() || role == Role::Link || role == Role::Sink; }
    constexpr bool belongs_to_cpu() const { return role == Role::Source || has_system_registers || is_core_cti; }
    /// A core's CTI lies in the debug domain.
    constexpr bool has_power_of_core() const { return belongs_to_cpu() && !is_core_cti; }
    /// A TRBE, which writes one source's bytes straight into perf's ring.
    constexpr bool is_core_sink() const { return role == Role::Sink && has_system_registers; }
    constexpr bool is_unique() const { return role >= Role::RegisterBus; }
    constexpr bool has_default_clock() const { return is_unique() || role == Role::PowerDomain; }
    constexpr bool is_memory_bus() const { return role == Role::Interconnect || role == Role::Iommu; }
    /// The buses, the memory and the counter are always on.
    constexpr bool may_join_domain() const {
        return role == Role::RomTable || !(has_default_clock() || has_power_of_core() || is_memory_bus());
    }
    constexpr bool sends_messages() const { return outputs.protocol == Protocol::Messages; }
    constexpr bool takes_messages() const { return inputs.protocol == Protocol::Messages; }
    constexpr bool bridges_messages() const { return takes_messages() && role == Role::Link; }
    /// A TMC that writes to memory, with EtrParams.
    constexpr bool is_etr() const { return registers == RegisterMap::Tmc && store == Store::Memory; }
};

using ComponentTypes = std::span<const ComponentType>;

/// The first of the table with that role, which must be there.
const ComponentType& first_type(ComponentTypes types, Role role);

/// Throws InputError, naming the type and what it lacks, unless every entry is whole.
void check_types(ComponentTypes types);

}  // namespace tracefab
