// The STM's parameters and registers, and what they make of a store.
#include <array>

#include "tracefab/base/management.hpp"
#include "tracefab/stm/stm.hpp"

namespace tracefab {
namespace {

bool picks(std::uint32_t selector, std::uint32_t number) {
    const std::uint32_t ignored_bits = selector ^ (selector - 1);
    return ((number << 1U ^ selector) & ~ignored_bits) == 0;
}

bool picks_master(std::uint32_t selection, stp::Master master) {
    return !stm::selects_masters.is_set(selection) || picks(stm::master_selector.get(selection), raw(master));
}

void apply_overrides(std::uint32_t overrides, stp::Port& port) {
    if (picks(stm::port_selector.get(overrides), raw(port.channel))) {
        port.has_timestamp |= stm::forces_timestamps.is_set(overrides);
        port.is_guaranteed = stm::forces_guaranteed.is_set(overrides) ||
                             (port.is_guaranteed && !stm::forces_invariant.is_set(overrides));
    }
}

}  // namespace

ParameterTable<StmParams> StmParams::table() {
    constexpr std::uint64_t page = RegisterFile::page_size;
    static constexpr std::array entries{
        parameter<StmParams, &StmParams::stimulus_base>({.name = "stimulus_base",
                                                         .unit = Unit::Hex,
                                                         .max = (1ULL << 48U) - page,
                                                         .multiple_of = page,
                                                         .meaning = "Where the stimulus ports begin"}),
        parameter<StmParams, &StmParams::ports>({.name = "ports",
                                                 .min = page / stp::Port::size,
                                                 .max = stp::Port::most,
                                                 .multiple_of = page / stp::Port::size,
                                                 .basis = Basis::Documented,
                                                 .meaning = "Stimulus ports, of 256 bytes each"}),
        parameter<StmParams, &StmParams::width>(atb_width("width", "Width of the output")),
        parameter<StmParams, &StmParams::fifo_size>({.name = "fifo_size",
                                                     .unit = Unit::Size,
                                                     .min = 2ULL * Beat::widest,
                                                     .max = 64 * kibibyte,
                                                     .meaning = "With this many bytes waiting, the FIFO is full"}),
        parameter<StmParams, &StmParams::latency>(
            duration_info("latency", milliseconds(1), "From a CPU to a stimulus port and back")),
    };
    return entries;
}

void Stm::add_registers() {
    using namespace stm;
    for (const Register& plain : {heer, heter, hebsr, hemcr, sper, spter, spscr, spmscr, spoverrider, spmoverrider,
                                  sptrigcsr, tsfreqr, syncr, feat1r, feat2r, feat3r}) {
        registers_.add(plain);
    }
    registers_.add(tcsr)
        .value([this] { return registers_[tcsr] | syncs.mask() | busy.when(state_.is_enabled || has_beat()); })
        .on_write([this](std::uint32_t written) { control(written); });
    registers_.add(tsstimr).on_write(
        [this](std::uint32_t written) { state_.owes_timestamp |= force_timestamp.is_set(written); });
    registers_.add(auxcr).on_write([this](std::uint32_t written) {
        if (auto_flush.is_set(written)) {
            complete_word();
        }
    });
    management::add_all(registers_, {.part = part,
                                     .devtype = device_type,
                                     .devid = port_count.of(params_.ports),
                                     .devarch = architecture,
                                     .authstatus = management::non_secure_invasive.of(management::debug_allowed) |
                                                   management::non_secure_non_invasive.of(management::debug_allowed)});
}

void Stm::control(std::uint32_t written) {
    const bool was_enabled = std::exchange(state_.is_enabled, stm::enable.is_set(written));
    if (state_.is_enabled && !was_enabled) {
        state_.id = static_cast<TraceId>(stm::trace_id.get(written));
        write_sync();
    } else if (was_enabled && !state_.is_enabled) {
        complete_word();
    }
}

std::optional<Stm::Stimulus> Stm::interpret(const Store& store) const {
    using namespace stm;
    const auto address = static_cast<std::uint32_t>(store.address);
    std::optional<stp::Port> port = stp::Port::at(address);
    const auto master = static_cast<stp::Master>(non_secure_masters | initiator.get(address));
    if (!state_.is_enabled || !port || raw(port->channel) >= params_.ports ||
        !picks_master(registers_[spmscr], master)) {
        return std::nullopt;
    }
    const std::uint32_t selection = registers_[spscr];
    const bool is_in_group = picks(group_selector.get(selection), raw(port->channel) / ports_in_group);
    const Field own_bit{raw(port->channel) % ports_in_group};
    if (!own_bit.is_set(registers_[sper]) || (selects_enables.is_set(selection) && !is_in_group)) {
        return std::nullopt;
    }
    if (picks_master(registers_[spmoverrider], master)) {
        apply_overrides(registers_[spoverrider], *port);
    }
    const bool matches = own_bit.is_set(registers_[spter]) && (is_in_group || !selects_triggers.is_set(selection));
    const std::uint32_t causes =
        atb_trigger_on_match.when(matches) | atb_trigger_on_store.when(port->kind == stp::Kind::Trigger);
    return Stimulus{*port, master, (causes & registers_[sptrigcsr]) != 0};
}

std::uint64_t Stm::sync_period() const {
    const std::uint32_t setting = registers_[stm::syncr];
    return stm::sync_is_power.is_set(setting) ? 1ULL << stm::sync_exponent.get(setting) : stm::sync_bytes.get(setting);
}

}  // namespace tracefab
