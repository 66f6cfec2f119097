#include "tracefab/tmc/etr.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tracefab {
namespace {

std::uint32_t extra_devid(const EtrParams& params) {
    const std::uint32_t soc600 = mask_of(tmc::id_no_scatter_gather, tmc::id_address_width_valid) |
                                 tmc::id_address_width.of(params.address_width);
    return tmc::id_write_buffer.of(std::countr_zero(params.write_buffer)) |
           (params.generation == tmc::Generation::Soc600 ? soc600 : 0);
}

}  // namespace

Etr::Etr(const sc_core::sc_module_name& name, const EtrParams& params, ClockDomain& clock)
    : Tmc(name, checked(static_cast<const char*>(name), params), tmc::Configuration::Etr, extra_devid(params), clock,
          {params.generation, params.address_bits(), params.early_enable == EtrParams::EarlyEnable::Resumes}),
      params_(params),
      capacity_(std::size_t{params.write_buffer} * memory_word()) {
    Register control = tmc::axictl;
    if (is_soc600()) {
        control.writable = tmc::axi_scatter_gather.replace(control.writable, 0) | tmc::axi_read_cache.mask();
    }
    Register base_high = tmc::dbahi;
    base_high.writable = address_high().mask();
    for (const Register& setting : {tmc::rsz, control, tmc::dbalo, base_high}) {
        add_setting(setting);
    }
    add_high_pointer_registers();
}

void Etr::attach(Ledger& ledger) {
    Tmc::attach(ledger);
    shadow_ = &ledger.memory();
    writer_.follow_names_in(*shadow_);
}

Address Etr::programmed_base() const {
    return Address{std::uint64_t{file()[tmc::dbahi]} << 32U | file()[tmc::dbalo]};
}

Address Etr::buffer_base() const {
    return is_walking() ? walk_->first_page() : aligned(programmed_base());
}

std::uint64_t Etr::buffer_size() const {
    if (is_walking()) {
        return walk_->is_whole() ? walk_->bytes_mapped() : BufferFill::not_yet_known;
    }
    return std::max(alignment(), align_down(programmed_size(), alignment()));
}

Address Etr::after(Address pointer, std::uint64_t bytes) const {
    return is_walking() ? walk_->after(pointer, bytes) : Tmc::after(pointer, bytes);
}

Address Etr::begin_capture() {
    drop_unassigned();
    write_failed_ = false;
    walk_.reset();
    if (tmc::axi_scatter_gather.is_set(file()[tmc::axictl])) {
        check_alignment(tmc::dbalo, raw(programmed_base()), SgEntry::size);
        walk_.emplace(Address{align_down(raw(programmed_base()), SgEntry::size)});
        survey_table();
        return walk_->first_entry();
    }
    check_alignment(tmc::dbalo, raw(programmed_base()), is_soc600() ? table_page_size : alignment());
    check_alignment(tmc::rsz, programmed_size(), alignment());
    return buffer_base();
}

void Etr::abandon_capture() {
    drop_unassigned();
    halt_walk(true);
}

std::uint64_t Etr::distance(Address from, Address to) const {
    return is_walking() ? walk_->distance(from, to) : Tmc::distance(from, to);
}

std::size_t Etr::store(const std::uint8_t* frames, std::span<const FrameStamp> stamps) {
    buffer({frames, stamps.size() * frame_size});
    unassigned_frames_.push_all(stamps);
    return stamps.size();
}

void Etr::write_test_word(std::span<const std::uint8_t> word) {
    if (room_after(clock().cycle()) >= word.size()) {
        buffer(word);
    }
}

void Etr::buffer(std::span<const std::uint8_t> bytes) {
    unassigned_.push_all(bytes);
    awaits_frame_ = false;
}

void Etr::on_reset(Loss cause) {
    Tmc::on_reset(cause);
    drop_unassigned();
    writer_.disown_all();
    unlanded_ = 0;
    awaits_frame_ = write_failed_ = false;
    walk_.reset();
    surveyed_ = {};
    std::ranges::replace(reads_, Read::Entry, Read::FromBeforeReset);
    // Software is still waiting for a word that has yet to come.
    if (fetch_ && fetch_->reply) {
        fetch_.reset();
    }
}

Cycle Etr::tick_while_off(Cycle cycle) {
    move_out(cycle);
    return next_edge_on_bus();
}

Cycle Etr::step(Cycle cycle) {
    move_out(cycle);
    take_in(cycle);
    return next_edge();
}

void Etr::move_out(Cycle cycle) {
    // First, so that a prefetch follows the address that starts it by an edge.
    if (wants_read()) {
        send_read();
    }
    if (response_due() <= cycle) {
        finish_burst(cycle);
    }
    if (const NextBurst next = next_burst(cycle); next.edge == cycle && writer_.can_start()) {
        // A test write goes wherever software points it.
        if (state() != State::Disabled && !is_inside(write_pointer(), next.bytes)) {
            report_outside(write_pointer(), next.bytes);
        }
        until_sure_ = axi.is_sure_of(write_pointer(), next.bytes) ? until_sure_ : writer_.outstanding() + 1;
        start_burst(next.bytes);
    }
    write_waits_ = writer_.is_sending() && writer_.free_from() <= cycle && writer_.send().any_waits;
    if (walk_ || fetch_ || !reads_.empty()) {
        take_read_data();
    }
}

Cycle Etr::next_edge() {
    return std::min(next_to_take_in(), next_edge_on_bus());
}

Cycle Etr::next_edge_on_bus() {
    const Cycle soon = next_cycle();
    if ((wants_read() && !axi.waiting(AxiChannel::ReadAddress)) ||
        (has_waiting_frame() && writer_.free_from() > soon)) {
        return soon;
    }
    const Cycle write = writer_.needs_tick() ? writer_.free_from() : asleep;
    const Cycle burst = writer_.can_start() ? next_burst(soon).edge : asleep;
    return least_of(write, burst, response_due(), axi.due(AxiChannel::ReadData));
}

Etr::NextBurst Etr::next_burst(Cycle first) {
    if ((awaits_frame_ && !must_empty()) || unassigned_.empty() || writer_.is_sending()) {
        return {};
    }
    const std::uint64_t wanted = largest_burst();
    const std::uint64_t held = unassigned_.size();
    if (held < wanted && held + frame_size <= capacity_ && !must_empty()) {
        awaits_frame_ = writer_.can_start();
        return {};
    }
    const auto bytes = static_cast<std::uint32_t>(align_down(std::min(wanted, held), memory_word()));
    const std::uint64_t later_frames = (held - std::min(wanted, held)) / frame_size;
    const std::size_t frames = unassigned_frames_.size();
    const Cycle stored = later_frames < frames ? unassigned_frames_[frames - 1 - later_frames].edge : Cycle{};
    return bytes == 0 ? NextBurst{}
                      : NextBurst{greatest_of(first, stored + one_cycle, writer_.free_from(), responded_at_), bytes};
}

std::uint64_t Etr::longest_burst() const {
    return (tmc::axi_longest_burst.get(file()[tmc::axictl]) + 1ULL) * memory_word();
}

std::uint32_t Etr::largest_burst() const {
    const std::uint64_t longest = longest_burst();
    const std::uint64_t to_boundary = AxiTransfer::burst_boundary - raw(write_pointer()) % AxiTransfer::burst_boundary;
    if (is_walking()) {
        return static_cast<std::uint32_t>(least_of(longest, walk_->room(), room()));
    }
    const std::uint64_t to_end = (buffer_base() + buffer_size()) - write_pointer();
    return static_cast<std::uint32_t>(least_of(longest, to_boundary, to_end != 0 ? to_end : longest, room()));
}

void Etr::start_burst(std::uint32_t bytes) {
    const Address address = write_pointer();
    FrameNames& burst_names = writer_.start(address, unassigned_.first(bytes), claim(bytes));
    unassigned_.pop(bytes);
    unlanded_ += bytes;
    const std::size_t frames = unassigned_frames_.size();
    const std::size_t ended = frames - std::min<std::uint64_t>(frames, divide_up(unassigned_.size(), frame_size));
    take_names(unassigned_frames_.first(ended), names(), burst_names);
    unassigned_frames_.pop(ended);
    if (is_walking()) {
        walk_->fill(bytes);
        turn_page();
    }
}

void Etr::finish_burst(Cycle edge) {
    const BurstWriter::Outcome burst = writer_.take_response(edge);
    responded_at_ = edge;
    until_sure_ -= until_sure_ != 0 ? 1 : 0;
    if (burst.succeeded) {
        ++total_bursts_;
        total_bytes_ += burst.bytes;
    } else if (!burst.disowned) {
        if (!std::exchange(write_failed_, true)) {
            unclaim(burst.address, unlanded_);
        }
        fail();
    }
    unlanded_ -= burst.disowned ? 0 : burst.bytes;
}

bool Etr::is_inside(Address address, std::uint64_t bytes) const {
    const bool scatters = tmc::axi_scatter_gather.is_set(file()[tmc::axictl]);
    const Address base = aligned(programmed_base());
    return walk_ ? scatters && programmed_base() - walk_->first_entry() < SgEntry::size
                 : !scatters && address >= base && address + bytes - base <= buffer_size();
}

void Etr::report_outside(Address address, std::uint32_t bytes) const {
    const bool scatters = tmc::axi_scatter_gather.is_set(file()[tmc::axictl]);
    file().report_misuse(MisuseKind::DmaOutsideBuffer, tmc::rwp.offset,
                         std::to_string(bytes) + " bytes went to " + hex_text(raw(address)) +
                             ", which is not in the buffer of " +
                             format_value({.unit = Unit::Size}, programmed_size()) +
                             (scatters ? " whose table is at " : " at ") + hex_text(raw(programmed_base())));
}

void Etr::fail() {
    drop_unassigned();
    halt_walk(true);
    raise_memory_error();
}

// Their names are lost with those in the formatter.
void Etr::drop_unassigned() {
    unassigned_frames_.clear();
    unassigned_.clear();
}

void Etr::list_counters(std::vector<Counter>& counters) const {
    Tmc::list_counters(counters);
    counters.push_back({"bursts", total_bursts_, "Write bursts completed"});
    counters.push_back({"bytes_written", total_bytes_, "Bytes in those bursts"});
    counters.push_back({"table_reads", table_reads_, "Scatter-gather entries read, links included"});
    counters.push_back({"axi_stall_cycles", axi.stall_cycles(AxiChannel::WriteData).count(),
                        "Cycles with write data offered and not taken"});
}

void Etr::list_held(std::vector<ByteRange>& held) const {
    Tmc::list_held(held);
    writer_.list_held(held);
}

std::optional<Cause> Etr::entry_cause() const {
    // Until its writes are answered, an error may still end the walk.
    if (!is_fetching() || !writer_.idle() || !axi.empty(AxiChannel::ReadData)) {
        return std::nullopt;
    }
    if (walk_->loops()) {
        return Cause::because(Cause::Kind::Nothing,
                              "the links of its table form a loop at " + hex_text(raw(walk_->entry())), entry_read_at_);
    }
    return walk_->wanted() ? axi.back_pressure(AxiChannel::ReadAddress) : axi.open_request(AxiChannel::ReadData);
}

std::vector<Cause> Etr::output_causes() const {
    std::optional<Cause> cause;
    if (!writer_.idle() && axi.empty(AxiChannel::WriteResponse)) {
        cause = axi.open_request(AxiChannel::WriteResponse);
    } else if (walk_ && (walk_->room() == 0 || (state() != State::Running && unassigned_.empty()))) {
        cause = entry_cause();
    }
    return cause ? std::vector{*cause} : std::vector<Cause>{};
}

void Etr::list_waits(std::vector<Wait>& waits) const {
    Tmc::list_waits(waits);
    // A flush waits for a prefetch, though writing goes on.
    if (state() == State::Running && must_empty() && walk_ && walk_->room() != 0) {
        add_wait(waits, finishing_flush(), entry_cause());
    }
    if (refuses_reads_) {
        add_wait(waits, axi.taking(AxiChannel::ReadData), axi.back_pressure(AxiChannel::WriteAddress));
        add_wait(waits, axi.taking(AxiChannel::ReadData), axi.back_pressure(AxiChannel::WriteData));
    }
}

}  // namespace tracefab
