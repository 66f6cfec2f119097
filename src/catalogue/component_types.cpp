// The table of types. A new type of component needs one entry here.
#include "catalogue/component_types.hpp"

#include <array>

#include "platform/model.hpp"
#include "software/linux/coresight/arm/etb10_driver.hpp"
#include "software/linux/coresight/arm/etf_driver.hpp"
#include "software/linux/coresight/arm/etm4_driver.hpp"
#include "software/linux/coresight/arm/etr_driver.hpp"
#include "software/linux/coresight/arm/link_drivers.hpp"
#include "software/linux/coresight/arm/stm_driver.hpp"
#include "software/linux/coresight/arm/tpiu_driver.hpp"
#include "software/linux/coresight/arm/trbe_driver.hpp"
#include "software/linux/coresight/riscv/encoder_driver.hpp"
#include "software/linux/coresight/riscv/link_drivers.hpp"
#include "software/linux/coresight/riscv/ram_sink_driver.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/etm4/ete.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"
#include "tracefab/links/async_bridge.hpp"
#include "tracefab/links/funnel.hpp"
#include "tracefab/links/replicator.hpp"
#include "tracefab/links/resizer.hpp"
#include "tracefab/links/sync_bridge.hpp"
#include "tracefab/riscv/atb_bridge.hpp"
#include "tracefab/riscv/encoder.hpp"
#include "tracefab/riscv/funnel.hpp"
#include "tracefab/riscv/ram_sink.hpp"
#include "tracefab/stm/stm.hpp"
#include "tracefab/system/apb_bus.hpp"
#include "tracefab/system/cti.hpp"
#include "tracefab/system/interconnect.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/system/pmu_stub.hpp"
#include "tracefab/system/power_domain.hpp"
#include "tracefab/system/rom_table.hpp"
#include "tracefab/system/smmu.hpp"
#include "tracefab/system/timestamp_generator.hpp"
#include "tracefab/tmc/catu.hpp"
#include "tracefab/tmc/etb10.hpp"
#include "tracefab/tmc/etf.hpp"
#include "tracefab/tmc/etr.hpp"
#include "tracefab/tpiu/tpiu.hpp"
#include "tracefab/trbe/trbe.hpp"

namespace tracefab {
namespace {

using os::driver;
using Compatible = DeviceTreeBinding::Compatible;
using Reach = DeviceTreeBinding::Access;

constexpr PortGroup carrying(Protocol protocol, PortGroup ports) {
    ports.protocol = protocol;
    return ports;
}

constexpr PortGroup funnel_ins{.name = "in", .width_parameter = "width", .count_parameter = "inputs"};
constexpr PortGroup own_width_in{"in", "in_width"};
constexpr PortGroup own_width_out{"out", "out_width"};
constexpr PortGroup axi_out{.name = "out", .protocol = Protocol::Axi};

constexpr std::array<std::string_view, 2> sink_trigger_ins{"trigin", "flushin"};
constexpr std::array<std::string_view, 2> buffer_trigger_outs{"full", "acqcomp"};
constexpr std::array<std::string_view, cti::triggers> cti_ins{"in0", "in1", "in2", "in3", "in4", "in5", "in6", "in7"};
constexpr std::array<std::string_view, cti::triggers> cti_outs{"out0", "out1", "out2", "out3",
                                                               "out4", "out5", "out6", "out7"};
constexpr std::array<std::string_view, etm4::ExternalPins::count> tracer_ins{"extin0", "extin1", "extin2", "extin3"};
constexpr std::array<std::string_view, etm4::ExternalPins::count> tracer_outs{"extout0", "extout1", "extout2",
                                                                              "extout3"};
constexpr TriggerPins tracer_pins{tracer_ins, tracer_outs};
constexpr TriggerPins buffer_pins{sink_trigger_ins, buffer_trigger_outs};

template <std::uint32_t... Numbers>
constexpr std::array<std::uint32_t, sizeof...(Numbers)> parts{Numbers...};

constexpr Compatible etm4_compatibles[]{{"arm,coresight-etm4x"},
                                        {"arm,coresight-etm4x-sysreg", Reach::SystemRegisters}};
constexpr Compatible ete_compatibles[]{{"arm,embedded-trace-extension", Reach::SystemRegisters}};
constexpr Compatible trbe_compatibles[]{{"arm,trace-buffer-extension", Reach::SystemRegisters}};
constexpr Compatible stm_compatibles[]{{"arm,coresight-stm"}};
constexpr Compatible funnel_compatibles[]{
    {"arm,coresight-dynamic-funnel"}, {"arm,coresight-funnel"}, {"arm,coresight-static-funnel", Reach::None}};
constexpr Compatible replicator_compatibles[]{{"arm,coresight-dynamic-replicator"},
                                              {"qcom,coresight-replicator1x"},
                                              {"arm,coresight-static-replicator", Reach::None},
                                              {"arm,coresight-replicator", Reach::None}};
constexpr Compatible tmc_compatibles[]{{"arm,coresight-tmc"}};
constexpr Compatible etb10_compatibles[]{{"arm,coresight-etb10"}};
constexpr Compatible tpiu_compatibles[]{{"arm,coresight-tpiu"}};
constexpr Compatible catu_compatibles[]{{"arm,coresight-catu"}};
constexpr Compatible cti_compatibles[]{{"arm,coresight-cti"}};
constexpr Compatible core_cti_compatibles[]{{"arm,coresight-cti-v8-arch"}};
// One of the two bindings for RISC-V says no more than this, since the registers give the type.
constexpr Compatible any_rv_component{"riscv,trace-component"};
constexpr Compatible rv_encoder_compatibles[]{{"riscv,trace-encoder"}, any_rv_component};
constexpr Compatible rv_funnel_compatibles[]{{"riscv,trace-funnel"}, any_rv_component};
constexpr Compatible rv_atb_bridge_compatibles[]{{"riscv,trace-atbbridge"}, any_rv_component};
constexpr Compatible rv_ram_sink_compatibles[]{any_rv_component};

// clang-format off
constexpr ComponentType all_types[]{
    {.name = "cpu", .meaning = "A stub CPU that replays a workload",
     .role = Role::Cpu, .model = model<Cpu, CpuParams>},

    {.name = "etm4", .meaning = "An ETMv4 trace unit",
     .role = Role::Source, .model = model<Etm4, Etm4Params>, .driver = driver<os::Etm4Driver>, .base = Base::Required,
     .outputs = atb_out, .traces = &aarch64::isa, .registers = RegisterMap::Etm4, .triggers = tracer_pins, .linux_name = "etm",
     .binding = {etm4_compatibles, parts<0x959, 0x95A, 0x95D, 0x95E, 0xD05, 0xD0C>, "coresight-etm4x"}},

    {.name = "ete", .meaning = "Armv9's trace unit, which software reaches through system registers",
     .role = Role::Source, .model = model<Ete, EteParams>, .driver = driver<os::Etm4Driver>,
     .outputs = atb_out, .traces = &aarch64::isa, .registers = RegisterMap::Etm4, .triggers = tracer_pins,
     .binding = {ete_compatibles, {}, "coresight-etm4x"}, .has_system_registers = true},

    {.name = "stm", .meaning = "An STM-500, which makes trace of software's stores to its stimulus ports",
     .role = Role::SystemSource, .model = model<Stm, StmParams>, .driver = driver<os::StmDriver>, .base = Base::Required,
     .outputs = atb_out, .fits_links = true,
     .linux_name = "stm", .binding = {stm_compatibles, parts<0x962, 0x963>, "coresight-stm"},
     .window = {"stimulus", "stimulus_base", "ports", stp::Port::size, "stm-stimulus-base"}},

    {.name = "funnel", .meaning = "Merges several ATBs into one; static if it has no base",
     .model = model<Funnel, FunnelParams>, .driver = driver<os::FunnelDriver>, .base = Base::Optional,
     .inputs = funnel_ins, .outputs = atb_out,
     .linux_name = "funnel", .binding = {funnel_compatibles, parts<0x908, 0x9EB>, "coresight-funnel"}},

    {.name = "replicator", .meaning = "Copies one ATB to two; static if it has no base",
     .model = model<Replicator, ReplicatorParams>, .driver = driver<os::ReplicatorDriver>, .base = Base::Optional,
     .inputs = atb_in, .outputs = {.name = "out", .width_parameter = "width", .count = replicator::outputs},
     .linux_name = "replicator", .binding = {replicator_compatibles, parts<0x909, 0x9EC>, "coresight-replicator"}},

    {.name = "sync_bridge", .meaning = "Register slices on an ATB",
     .model = model<SyncBridge, SyncBridgeParams>, .inputs = atb_in, .outputs = atb_out},

    {.name = "async_bridge", .meaning = "Carries an ATB from one clock to another",
     .model = model<AsyncBridge, AsyncBridgeParams>, .inputs = atb_in, .outputs = atb_out, .second_clock = "out_clock"},

    {.name = "resizer", .meaning = "Joins ATBs of two widths",
     .model = model<Resizer, ResizerParams>, .inputs = own_width_in, .outputs = own_width_out, .fits_links = true},

    {.name = "etb", .meaning = "A TMC that stores trace in its own RAM",
     .role = Role::Sink, .model = model<Etb, EtbParams>, .driver = driver<os::EtfDriver>, .base = Base::Required,
     .inputs = atb_in, .store = Store::OwnRam, .registers = RegisterMap::Tmc, .triggers = buffer_pins,
     .linux_name = "etb", .binding = {tmc_compatibles, parts<0x961, 0x9E9>, "coresight-tmc"}},

    {.name = "etf", .meaning = "A TMC whose RAM stores trace, or is a FIFO towards its output",
     .role = Role::Sink, .model = model<Etf, EtfParams>, .driver = driver<os::EtfDriver>, .base = Base::Required,
     .inputs = atb_in, .outputs = atb_out, .store = Store::OwnRam, .registers = RegisterMap::Tmc, .triggers = buffer_pins,
     .linux_name = "etf", .binding = {tmc_compatibles, parts<0x961, 0x9EA>, "coresight-tmc"}},

    {.name = "etr", .meaning = "A TMC that writes trace to system memory",
     .role = Role::Sink, .model = model<Etr, EtrParams>, .driver = driver<os::EtrDriver>, .base = Base::Required,
     .inputs = atb_in, .outputs = axi_master, .store = Store::Memory, .registers = RegisterMap::Tmc, .triggers = buffer_pins,
     .linux_name = "etr", .binding = {tmc_compatibles, parts<0x961, 0x9E8>, "coresight-tmc"}},

    {.name = "trbe", .meaning = "Writes the trace of its own core's ETE to virtual memory",
     .role = Role::Sink, .model = model<Trbe, TrbeParams>, .driver = driver<os::TrbeDriver>,
     .inputs = atb_in, .outputs = axi_master, .store = Store::Memory, .registers = RegisterMap::Trbe,
     .binding = {trbe_compatibles, {}, "coresight-trbe"}, .has_system_registers = true},
    {.name = "etb10", .meaning = "The Embedded Trace Buffer from before the TMC",
     .role = Role::Sink, .model = model<Etb10, Etb10Params>, .driver = driver<os::Etb10Driver>, .base = Base::Required,
     .inputs = atb_in, .store = Store::OwnRam, .registers = RegisterMap::Etb10, .triggers = buffer_pins,
     .linux_name = "etb", .binding = {etb10_compatibles, parts<0x907>, "coresight-etb10"}},

    {.name = "tpiu", .meaning = "Sends trace off the chip through pins",
     .role = Role::Sink, .model = model<Tpiu, TpiuParams>, .driver = driver<os::TpiuDriver>, .base = Base::Required,
     .inputs = atb_in, .store = Store::Pins, .triggers = {sink_trigger_ins}, .second_clock = "port_clock",
     .linux_name = "tpiu", .binding = {tpiu_compatibles, parts<0x912, 0x9E7>, "coresight-tpiu"}},

    {.name = "rv_encoder", .meaning = "A RISC-V trace encoder, for N-Trace and E-Trace",
     .role = Role::Source, .model = model<RvEncoder, RvEncoderParams>, .driver = driver<os::RvEncoderDriver>, .base = Base::Required,
     .outputs = carrying(Protocol::Messages, atb_out), .traces = &rv64::isa, .registers = RegisterMap::RiscvEncoder,
     .binding = {.compatibles = rv_encoder_compatibles, .device = "encoder"}},

    {.name = "rv_funnel", .meaning = "Merges RISC-V messages, or ATBs that come from bridges",
     .model = model<RvFunnel, RvFunnelParams>, .driver = driver<os::RvFunnelDriver>, .base = Base::Required,
     .inputs = carrying(Protocol::AtbOrMessages, funnel_ins), .outputs = carrying(Protocol::AtbOrMessages, atb_out),
     .binding = {rv_funnel_compatibles}},

    {.name = "rv_atb_bridge", .meaning = "Puts RISC-V messages on an ATB",
     .model = model<RvAtbBridge, RvAtbBridgeParams>, .driver = driver<os::RvAtbBridgeDriver>, .base = Base::Required,
     .inputs = carrying(Protocol::Messages, own_width_in), .outputs = own_width_out,
     .binding = {.compatibles = rv_atb_bridge_compatibles, .device = "atb_bridge"}},

    {.name = "rv_ram_sink", .meaning = "Stores RISC-V messages in its own RAM or in system memory",
     .role = Role::Sink, .model = model<RvRamSink, RvRamSinkParams>, .driver = driver<os::RvRamSinkDriver>, .base = Base::Required,
     .inputs = carrying(Protocol::Messages, atb_in), .outputs = axi_master, .store = Store::Memory,
     .registers = RegisterMap::RiscvRamSink, .binding = {.compatibles = rv_ram_sink_compatibles, .device = "ram_sink"}},

    // The driver of the ETR before it programs it.
    {.name = "catu", .meaning = "Translates an ETR's addresses through tables in memory",
     .role = Role::Translator, .model = model<Catu, CatuParams>, .base = Base::Required,
     .inputs = {.name = "in", .protocol = Protocol::Axi}, .outputs = axi_out,
     .linux_name = "catu", .binding = {catu_compatibles, parts<0x9EE>, "coresight-catu"}},

    {.name = "smmu", .meaning = "The translation cache of an SMMU, whose misses take time. It changes no address",
     .role = Role::Iommu, .model = model<Smmu, SmmuParams>,
     .inputs = {.name = "in", .protocol = Protocol::Axi}, .outputs = axi_out},

    {.name = "interconnect", .meaning = "An AXI interconnect, with a port for each link",
     .role = Role::Interconnect, .model = model<Interconnect, InterconnectParams>,
     .inputs = {.name = "in", .protocol = Protocol::Axi, .one_for_each_link = true}, .outputs = axi_out},

    {.name = "cti", .meaning = "A cross trigger interface. One matrix joins the channels of all of them",
     .role = Role::Trigger, .model = model<Cti, CtiParams>, .base = Base::Required, .triggers = {cti_ins, cti_outs},
     .linux_name = "cti", .binding = {cti_compatibles, {}, "coresight-cti"}},

    {.name = "core_cti", .meaning = "The CTI of a core, whose triggers 4 to 7 are wired to its tracer",
     .role = Role::Trigger, .model = model<Cti, CtiParams>, .base = Base::Required, .triggers = {cti_ins, cti_outs},
     .linux_name = "cti", .binding = {core_cti_compatibles, {}, "coresight-cti"}, .is_core_cti = true},

    {.name = "pmu_stub", .meaning = "The page of a core's PMU, with its IDs and no counters",
     .role = Role::Stub, .model = model<PmuStub, PmuStubParams>, .base = Base::Required},

    {.name = "power_domain", .meaning = "Parts that lose their power together. Each names it as its domain",
     .role = Role::PowerDomain, .model = model<PowerDomain, PowerDomainParams>},

    {.name = "apb", .meaning = "The bus that carries register accesses",
     .role = Role::RegisterBus, .model = model<ApbBus, ApbBusParams>},

    {.name = "memory", .meaning = "System memory, with an AXI port for each link",
     .role = Role::Memory, .model = model<Memory, MemoryParams>,
     .inputs = {.name = "axi", .protocol = Protocol::Axi, .one_for_each_link = true}},

    {.name = "rom_table", .meaning = "Lists every other component that has a base",
     .role = Role::RomTable, .model = model<RomTable, RomTableParams>, .base = Base::Required},

    {.name = "timestamp", .meaning = "The counter that timestamps come from",
     .role = Role::Timestamps, .model = model<TimestampGenerator, TimestampGeneratorParams>, .base = Base::Optional},
};
// clang-format on

}  // namespace

ComponentTypes shipped_types() {
    return all_types;
}

}  // namespace tracefab
