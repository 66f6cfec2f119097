// The ETM's parameters and registers, and what enabling makes of them.
#include <algorithm>
#include <array>

#include "tracefab/base/management.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/etm4/shared_parameters.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab {
namespace {

struct CoreIdentity {
    std::uint32_t part;
    std::uint32_t revision;
    std::uint32_t external_inputs;
    bool can_stall;
    bool opens_with_address;
    bool is_armv8_2 = false;  ///< Its ETM is then an ETMv4.2, with a VMID of 32 bits.
};

// In the order of Etm4Params::Core. The first three have the revisions of the Juno boards. The Cortex-A76 is as its
// manual for r3p0 has it, but for its external inputs; the Cortex-A55 and the Neoverse N1 are assumed to be like it.
constexpr std::array<CoreIdentity, 6> core_identities{{{0x95D, 3, 30, true, true},
                                                       {0x95E, 2, 110, false, false},
                                                       {0x95A, 0, 110, false, false},
                                                       {0xD05, 3, 30, true, false, true},
                                                       {0xD0B, 3, 30, true, false, true},
                                                       {0xD0C, 3, 30, true, false, true}}};

// TRCIDR0-2 are as a Juno reads them. TRCIDR3-5 are assumed to be the Cortex-A53's on every core.
constexpr etm4::Features common_features{0x28000EA1, 0x4100F400, 0x00000488, 0x0D7B0004, 0x11170004, 0x28C7081E, 0, 0};
constexpr std::uint32_t trace_architecture = 0x47704A13;
constexpr std::uint32_t processor_trace_source = 0x13;
constexpr std::uint32_t shortest_sync_period = 8;
constexpr std::uint32_t longest_sync_period = 20;
constexpr std::uint32_t stall_levels = 4;
/// The registers that show the resource logic's state, and keep it while the ETM is disabled.
constexpr std::array with_state{etm4::victlr, etm4::seqstr, etm4::sscsr0, etm4::cntvr};

// clang-format off
// These vary by core. Every core has the Cortex-A53's (assumed).
constexpr IntegrationRegister output_ready{.declaration = {.name = "TRCITIATBINR", .offset = 0xEF4, .access = Access::ReadOnly, .meaning = "Integration: senses the output's ATREADY"}, .senses_ready = {integration::handshake.mask()}};
constexpr IntegrationRegister output_valid{.declaration = {.name = "TRCITIATBOUTR", .offset = 0xEFC, .access = Access::WriteOnly, .meaning = "Integration: drives the output's ATVALID"}, .drives_valid = {integration::handshake.mask()}};
// clang-format on

etm4::Design design_of(const CoreIdentity& core) {
    using namespace etm4;
    Features features = common_features;
    features[1] |= id1_revision.of(core.revision) | id1_minor_version.of(core.is_armv8_2 ? 2 : 0);
    features[2] = id2_vmid_size.replace(features[2], core.is_armv8_2 ? 4 : 1) | id2_vmid_option.when(core.is_armv8_2);
    features[3] &= ~(id3_stall_control.when(!core.can_stall) | id3_system_stall.when(!core.can_stall));
    features[5] = id5_external_inputs.replace(features[5], core.external_inputs);
    return {features, core.opens_with_address};
}

}  // namespace

ParameterTable<Etm4Params> Etm4Params::table() {
    static constexpr std::array<std::string_view, 6> cores{"cortex-a53", "cortex-a57", "cortex-a72",
                                                           "cortex-a55", "cortex-a76", "neoverse-n1"};
    static constexpr std::array<std::string_view, 2> requests{"honoured", "ignored"};
    static constexpr std::array entries{
        parameter<Etm4Params, &Etm4Params::core>(documented(
            choice_info("core", cores,
                        "Sets the ID registers and the architecture: Armv8.0 for the first three, Armv8.2 for the "
                        "others. A Cortex-A57 or A72 cannot be stalled"))),
        parameter<Etm4Params, &Etm4Params::width>(atb_width("width", "Width of the ATB output")),
        parameter<Etm4Params, &Etm4Params::fifo_size>(etm4::fifo_size_info),
        parameter<Etm4Params, &Etm4Params::stall_latency>(
            {.name = "stall_latency",
             .unit = Unit::Cycles,
             .max = 1024,
             .meaning = "How long the CPU goes on retiring after the FIFO reaches the stall level"}),
        parameter<Etm4Params, &Etm4Params::timestamp_spacing>(etm4::timestamp_spacing_info),
        parameter<Etm4Params, &Etm4Params::speculation_depth>(etm4::speculation_depth_info),
        parameter<Etm4Params, &Etm4Params::seed>(etm4::seed_info),
        parameter<Etm4Params, &Etm4Params::power_request>(
            choice_info("power_request", requests, "Whether TRCPDCR keeps it powered while its core is off")),
        parameter<Etm4Params, &Etm4Params::loses_context>(etm4::loses_context_info),
        parameter<Etm4Params, &Etm4Params::skip_power_up>(documented(
            switch_info("skip_power_up", "Firmware asks the driver to leave TRCPDCR alone (qcom,skip-power-up)"))),
        parameter<Etm4Params, &Etm4Params::erratum_852071>(switch_info(
            "erratum_852071", "Of the Cortex-A53: without timestamps, a flush leaves the last atoms behind")),
        parameter<Etm4Params, &Etm4Params::erratum_853172>(
            switch_info("erratum_853172", "Of the Cortex-A53: a flush is answered before the FIFO has drained")),
        parameter<Etm4Params, &Etm4Params::erratum_1185472>(switch_info(
            "erratum_1185472", "A fault at a target that the return stack predicted makes a decoder miss the pop")),
    };
    return entries;
}

const ArchitectureLevel& Etm4Params::level() const {
    return core_identities[raw(core)].is_armv8_2 ? aarch64::armv8_2 : aarch64::armv8_0;
}

bool Etm4Params::can_stall() const {
    return core_identities[raw(core)].can_stall;
}

Etm4::Etm4(const sc_core::sc_module_name& name, const Etm4Params& params, ClockDomain& clock)
    : Etm4(name, params, clock, design_of(core_identities[raw(checked(static_cast<const char*>(name), params).core)])) {
    add_page_registers();
}

void Etm4::set_affinity(std::uint32_t mpidr) {
    registers_[management::devaff0] = mpidr;
}

void Etm4::add_registers() {
    using namespace etm4;
    const Features& features = design_.features;
    registers_.add(idr).values([this](unsigned number) { return design_.features.at(number); });
    registers_.add(idr_speculation).values([this](unsigned number) {
        return number == idr_speculation.first ? params_.speculation_depth : 0;
    });
    Register config_register = configr;
    Register vmid_comparator = vmidcvr0;
    config_register.writable |= vmid_option.when((features[2] & mask_of(id2_vmid_option, id2_vmid_always_el2)) != 0);
    vmid_comparator.writable = Field{0, 8U * id2_vmid_size.get(features[2])}.mask();
    for (const Register& setting :
         {config_register, auxctlr,  eventctl0r, eventctl1r, tsctlr,          syncpr,    ccctlr,    bbctlr,
          traceidr,        viiectlr, vissctlr,   seqevr,     seqrstevr,       cntrldvr,  cntctlr,   rsctlr,
          ssccr0,          acvr,     acatr,      cidcvr0,    vmid_comparator, cidcctlr0, vmidcctlr0}) {
        add_setting(setting);
    }
    if (id3_stall_control.is_set(features[3])) {
        add_setting(stallctlr);
    }
    registers_.add(prgctlr).on_write([this](std::uint32_t /*value*/) {
        if (lapses().is_open()) {
            end_silence();
            lapse_log().end(position());
        }
        follow_enable();
    });
    registers_.add(statr).value([this] { return status_stable.when(!enabled_) | status_idle.when(is_idle()); });
    for (const Register& array : with_state) {
        registers_.add(array).programmed_while([this] { return is_idle(); }).values([this, array](unsigned number) {
            return enabled_ ? with_present_state(array, number) : registers_[array[number]];
        });
    }
}

void Etm4::add_setting(const Register& setting) {
    registers_.add(setting).programmed_while([this] { return is_idle(); });
}

void Etm4::add_os_lock(const Register& access, Field model) {
    using namespace etm4;
    registers_.add(access).for_management().on_write([this](std::uint32_t /*value*/) {
        // The lock itself lies in the core's domain.
        registers_[oslar] |= os_lock_key.when(is_off());
        follow_enable();
    });
    registers_.add(oslsr).for_management().value(
        [this, model] { return model.mask() | os_locked.when(registers_[oslar] != 0); });
}

std::uint32_t Etm4::with_present_state(const Register& array, unsigned number) const {
    using namespace etm4;
    const Resources::State state = view_.state_at(clock().cycle());
    switch (array.offset) {
        case victlr.offset: return view_started.replace(registers_[victlr], view_.is_started() ? 1 : 0);
        case seqstr.offset: return state.sequencer;
        case sscsr0.offset: return shot_fired.replace(registers_[sscsr0], state.has_shot ? 1 : 0);
        default: return state.counts.at(number);
    }
}

void Etm4::add_page_registers() {
    using namespace management;
    const CoreIdentity& core = core_identities[raw(params_.core)];
    const std::uint32_t minor_version = etm4::id1_minor_version.get(design_.features[1]);
    add_setting(etm4::extinselr);
    add_os_lock(etm4::oslar, etm4::os_lock_exists);
    add_power_registers();
    integration_.add(output_ready);
    integration_.add(output_valid);
    add_all(registers_,
            {.part = core.part,
             .revision = core.revision,
             .devtype = processor_trace_source,
             .devarch = trace_architecture | etm4::devarch_revision.of(minor_version),
             .authstatus = non_secure_non_invasive.of(debug_allowed) | secure_non_invasive.of(debug_allowed)});
}

void Etm4::follow_enable() {
    const bool wanted = etm4::enable.is_set(registers_[etm4::prgctlr]) && registers_[etm4::oslar] == 0;
    if (wanted && !enabled_) {
        enable();
    } else if (!wanted && enabled_) {
        disable();
    }
}

void Etm4::enable() {
    end_silence();
    enabled_ = true;
    id_ = static_cast<TraceId>(registers_[etm4::traceidr]);
    view_ = etm4::View(registers_, generator_.context(), clock().cycle(), kernel_level_, pins_.wired_events());
    pins_.select_inputs(registers_, etm4::id1_major_version.get(design_.features[1]) == etm4::version_of_ete);
    view_.hold_inputs(pins_.sample(), clock().cycle());
    prohibited_at_ = position();
    broadcasts_ = etm4::branch_broadcast.is_set(registers_[etm4::configr]);
    event_control_ = registers_[etm4::eventctl1r];
    if (id_ == trigger_id || etm4::event_triggers_atb.is_set(event_control_)) {
        // A trigger can start a flush on any edge.
        scheduler().forgo_batches();
    }
    // Each level above 0 keeps another quarter of the FIFO free.
    const std::uint32_t stall = registers_[etm4::stallctlr];
    if (etm4::instruction_stall.is_set(stall)) {
        stall_at(params_.fifo_size * (stall_levels - etm4::stall_level.get(stall)) / stall_levels,
                 params_.stall_latency + one_cycle);
    }
    generator_.configure(sample_settings());
    if (!is_overflowed()) {
        generator_.start();
        admit_all();
    }
}

void Etm4::disable() {
    conclude_plan();
    end_silence();
    view_.collect_events_before(clock().cycle());
    follow_view();
    for (const Register& array : with_state) {
        for (unsigned number = 0; number < array.count; ++number) {
            registers_[array[number]] = with_present_state(array, number);
        }
    }
    enabled_ = false;
    generator_.stop();
    admit_all();
    mark_flush();
    cease_stalling();
}

etm4::Generator::Settings Etm4::sample_settings() const {
    using namespace etm4;
    const std::uint32_t config = registers_[configr];
    const std::uint32_t view = registers_[victlr];
    const Features& features = design_.features;
    Generator::Settings settings{
        .trace_user = !exclude_el0.is_set(view),
        .trace_kernel = !(kernel_level_ == KernelLevel::El2 ? exclude_el2 : exclude_el1).is_set(view),
        .branch_broadcast = branch_broadcast.is_set(config),
        .return_stack = return_stack.is_set(config),
        .context_id = trace_context_id.is_set(config),
        .vmid_bytes = static_cast<std::uint8_t>(trace_vmid.is_set(config) ? id2_vmid_size.get(features[2]) : 0),
        .timestamps = timestamping.is_set(config),
        .opens_with_address = design_.opens_with_address,
        .kernel_level = kernel_level_,
        .vmid_is_el2_context = vmid_option.is_set(config) || id2_vmid_always_el2.is_set(features[2]),
        .exception_returns = id1_major_version.get(features[1]) != version_of_ete,
        .waits_are_waypoints = id2_waits_are_waypoints.is_set(features[2]),
        .timestamp_markers = id0_timestamp_markers.is_set(features[0]),
        .hides_pop_at_fault = params_.erratum_1185472};
    if (cycle_counting.is_set(config)) {
        settings.cycle_threshold = Cycle{std::max(registers_[ccctlr], id3_least_threshold.get(features[3]))};
    }
    if (registers_[syncpr] != 0) {
        settings.sync_period = 1ULL << std::clamp(registers_[syncpr], shortest_sync_period, longest_sync_period);
    }
    return settings;
}

}  // namespace tracefab
