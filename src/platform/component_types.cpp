// The list of types. A new type of component needs one entry here.
#include <array>
#include <type_traits>

#include "platform/component_type.hpp"
#include "platform/description/description.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/links/async_bridge.hpp"
#include "tracefab/links/funnel.hpp"
#include "tracefab/links/replicator.hpp"
#include "tracefab/links/resizer.hpp"
#include "tracefab/links/sync_bridge.hpp"
#include "tracefab/riscv/atb_bridge.hpp"
#include "tracefab/riscv/encoder.hpp"
#include "tracefab/riscv/funnel.hpp"
#include "tracefab/riscv/ram_sink.hpp"
#include "tracefab/system/apb_bus.hpp"
#include "tracefab/system/cti.hpp"
#include "tracefab/system/interconnect.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/system/rom_table.hpp"
#include "tracefab/system/timestamp_generator.hpp"
#include "tracefab/tmc/catu.hpp"
#include "tracefab/tmc/etb10.hpp"
#include "tracefab/tmc/etf.hpp"
#include "tracefab/tmc/etr.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab {
namespace {

template <class Module, class Params>
std::unique_ptr<Component> build_module(const ComponentDescription& component, ClockDomain& clock,
                                        [[maybe_unused]] ClockDomain& second_clock) {
    if constexpr (std::is_constructible_v<Module, const char*, Params, ClockDomain&, ClockDomain&>) {
        return std::make_unique<Module>(component.name.c_str(), component.params<Params>(), clock, second_clock);
    } else {
        return std::make_unique<Module>(component.name.c_str(), component.params<Params>(), clock);
    }
}

template <class Module, class Params>
constexpr Model model{[] { return values_of(Params{}); }, build_module<Module, Params>};

constexpr PortGroup no_ports{};
constexpr PortGroup atb_in{"in", "width"};
constexpr PortGroup atb_out{"out", "width"};
constexpr PortGroup funnel_ins{.name = "in", .width_parameter = "width", .count_parameter = "inputs"};
constexpr PortGroup replicator_outs{.name = "out", .width_parameter = "width", .count = replicator::outputs};
constexpr PortGroup axi_port{.name = "axi", .protocol = Protocol::Axi};
constexpr PortGroup axi_in{.name = "in", .protocol = Protocol::Axi};
constexpr PortGroup axi_out{.name = "out", .protocol = Protocol::Axi};
constexpr PortGroup axi_ins{.name = "in", .protocol = Protocol::Axi, .one_for_each_link = true};
constexpr PortGroup memory_ins{.name = "axi", .protocol = Protocol::Axi, .one_for_each_link = true};

constexpr std::array<std::string_view, 2> sink_trigger_ins{"trigin", "flushin"};
constexpr std::array<std::string_view, 2> buffer_trigger_outs{"full", "acqcomp"};
constexpr std::array<std::string_view, cti::triggers> cti_ins{"in0", "in1", "in2", "in3", "in4", "in5", "in6", "in7"};
constexpr std::array<std::string_view, cti::triggers> cti_outs{"out0", "out1", "out2", "out3",
                                                               "out4", "out5", "out6", "out7"};
constexpr TriggerPins buffer_pins{sink_trigger_ins, buffer_trigger_outs};

// clang-format off
constexpr ComponentType all_types[]{
    // name          model                                               role          base            inputs      outputs          second clock  Linux         meaning, and trigger pins
    {"cpu",          model<Cpu, CpuParams>,                              Role::Cpu,    Base::None,     no_ports,   no_ports,        "",           "",           "A stub CPU that replays a workload"},
    {"etm4",         model<Etm4, Etm4Params>,                            Role::Source, Base::Required, no_ports,   atb_out,         "",           "etm",        "An ETMv4 trace unit"},
    {"funnel",       model<Funnel, FunnelParams>,                        Role::Link,   Base::Optional, funnel_ins, atb_out,         "",           "funnel",     "Merges several ATBs into one; static if it has no base"},
    {"replicator",   model<Replicator, ReplicatorParams>,                Role::Link,   Base::Optional, atb_in,     replicator_outs, "",           "replicator", "Copies one ATB to two; static if it has no base"},
    {"sync_bridge",  model<SyncBridge, SyncBridgeParams>,                Role::Link,   Base::None,     atb_in,     atb_out,         "",           "",           "Register slices on an ATB"},
    {"async_bridge", model<AsyncBridge, AsyncBridgeParams>,              Role::Link,   Base::None,     atb_in,     atb_out,         "out_clock",  "",           "Carries an ATB from one clock to another"},
    {"resizer",      model<Resizer, ResizerParams>,                      Role::Link,   Base::None,     {"in", "in_width"}, {"out", "out_width"}, "", "",         "Joins ATBs of two widths"},
    {"etb",          model<Etb, EtbParams>,                              Role::Sink,   Base::Required, atb_in,     no_ports,        "",           "etb",        "A TMC that stores trace in its own RAM", buffer_pins},
    {"etf",          model<Etf, EtfParams>,                              Role::Sink,   Base::Required, atb_in,     atb_out,         "",           "etf",        "A TMC whose RAM stores trace, or is a FIFO towards its output", buffer_pins},
    {"etr",          model<Etr, EtrParams>,                              Role::Sink,   Base::Required, atb_in,     axi_port,        "",           "etr",        "A TMC that writes trace to system memory", buffer_pins},
    {"etb10",        model<Etb10, Etb10Params>,                          Role::Sink,   Base::Required, atb_in,     no_ports,        "",           "etb",        "The Embedded Trace Buffer from before the TMC", buffer_pins},
    {"tpiu",         model<Tpiu, TpiuParams>,                            Role::Sink,   Base::Required, atb_in,     no_ports,        "port_clock", "tpiu",       "Sends trace off the chip through pins", {sink_trigger_ins}},
    {"rv_encoder",   model<RvEncoder, RvEncoderParams>,                  Role::Source, Base::Required, no_ports,   atb_out,         "",           "",           "A RISC-V trace encoder, for N-Trace and E-Trace"},
    {"rv_funnel",    model<RvFunnel, RvFunnelParams>,                    Role::Link,   Base::Required, funnel_ins, atb_out,         "",           "",           "Merges RISC-V messages, or ATBs that come from bridges"},
    {"rv_atb_bridge", model<RvAtbBridge, RvAtbBridgeParams>,             Role::Link,   Base::Required, {"in", "in_width"}, {"out", "out_width"}, "", "",         "Puts RISC-V messages on an ATB"},
    {"rv_ram_sink",  model<RvRamSink, RvRamSinkParams>,                  Role::Sink,   Base::Required, atb_in,     axi_port,        "",           "",           "Stores RISC-V messages in its own RAM or in system memory"},
    {"catu",         model<Catu, CatuParams>,                            Role::Bus,    Base::Required, axi_in,     axi_out,         "",           "catu",       "Translates an ETR's addresses through tables in memory"},
    {"interconnect", model<Interconnect, InterconnectParams>,            Role::Bus,    Base::None,     axi_ins,    axi_out,         "",           "",           "An AXI interconnect, with a port for each link"},
    {"cti",          model<Cti, CtiParams>,                              Role::Trigger, Base::Required, no_ports,  no_ports,        "",           "cti",        "A cross trigger interface. One matrix joins the channels of all of them", {cti_ins, cti_outs}},
    {"apb",          model<ApbBus, ApbBusParams>,                        Role::System, Base::None,     no_ports,   no_ports,        "",           "",           "The bus that carries register accesses"},
    {"memory",       model<Memory, MemoryParams>,                        Role::System, Base::None,     memory_ins, no_ports,        "",           "",           "System memory, with an AXI port for each link"},
    {"rom_table",    model<RomTable, RomTableParams>,                    Role::System, Base::Required, no_ports,   no_ports,        "",           "",           "Lists every other component that has a base"},
    {"timestamp",    model<TimestampGenerator, TimestampGeneratorParams>, Role::System, Base::Optional, no_ports,  no_ports,        "",           "",           "The counter that timestamps come from"},
};
// clang-format on

}  // namespace

std::span<const ComponentType> component_types() {
    return all_types;
}

}  // namespace tracefab
