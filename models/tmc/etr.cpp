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
    drop_unassigned(Loss::DisabledEarly);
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
    drop_unassigned(Loss::DisabledEarly);
    halt_walk(true);
}

std::uint64_t Etr::distance(Address from, Address to) const {
    return is_walking() ? walk_->distance(from, to) : Tmc::distance(from, to);
}

void Etr::store(const Frame& frame, const FrameNames& names) {
    buffer(frame);
    unassigned_payloads_.push_back(names.payloads.front());
    unassigned_names_.push_all(names);
}

void Etr::write_test_word(std::span<const std::uint8_t> word) {
    if (has_room_for(word.size())) {
        buffer(word);
    }
}

void Etr::buffer(std::span<const std::uint8_t> bytes) {
    unassigned_.insert(unassigned_.end(), bytes.begin(), bytes.end());
    awaits_frame_ = false;
}

[[gnu::flatten]] Cycle Etr::tick(Cycle cycle) {
    move_out();
    return take_in() || can_move_out() ? cycle + one_cycle : asleep;
}

void Etr::move_out() {
    // First, so that a prefetch follows the address that starts it by an edge.
    if (wants_read()) {
        send_read();
    }
    if (writer_.has_response()) {
        finish_burst();
    }
    if (const std::uint32_t bytes = next_burst_size(); bytes != 0) {
        start_burst(bytes);
    }
    write_waits_ = writer_.is_sending() && writer_.send().any_waits;
    if (walk_ || fetch_) {
        take_read_data();
    }
}

bool Etr::can_move_out() {
    return writer_.needs_tick() || !axi.empty(AxiChannel::WriteResponse) || next_burst_size() != 0 ||
           (wants_read() && !axi.waiting(AxiChannel::ReadAddress)) || !axi.empty(AxiChannel::ReadData);
}

std::uint32_t Etr::next_burst_size() {
    if ((awaits_frame_ && !must_empty()) || unassigned_.empty() || !writer_.can_start()) {
        return 0;
    }
    const std::uint64_t wanted = largest_burst();
    awaits_frame_ = unassigned_.size() < wanted && can_store() && !must_empty();
    return awaits_frame_ ? 0
                         : static_cast<std::uint32_t>(
                               align_down(std::min<std::uint64_t>(wanted, unassigned_.size()), memory_word()));
}

std::uint32_t Etr::largest_burst() const {
    const std::uint64_t longest = (tmc::axi_longest_burst.get(file()[tmc::axictl]) + 1ULL) * memory_word();
    const std::uint64_t to_boundary = AxiTransfer::burst_boundary - raw(write_pointer()) % AxiTransfer::burst_boundary;
    if (is_walking()) {
        return static_cast<std::uint32_t>(std::min({longest, walk_->room(), room()}));
    }
    const std::uint64_t to_end = bytes_to_end(write_pointer());
    return static_cast<std::uint32_t>(std::min({longest, to_boundary, to_end != 0 ? to_end : longest, room()}));
}

void Etr::start_burst(std::uint32_t bytes) {
    const Address address = write_pointer();
    // A test write goes wherever software points it.
    if (state() != State::Disabled) {
        check_bounds(address, bytes);
    }
    FrameNames& names = writer_.start(address, std::span(unassigned_).first(bytes), claim(bytes));
    unassigned_.erase(unassigned_.begin(), unassigned_.begin() + bytes);
    unlanded_ += bytes;
    while (unassigned_payloads_.size() > divide_up(unassigned_.size(), frame_size)) {
        unassigned_names_.pop_frame(unassigned_payloads_.front(), names);
        unassigned_payloads_.pop_front();
    }
    if (is_walking()) {
        walk_->fill(bytes);
        turn_page();
    }
}

void Etr::finish_burst() {
    const BurstWriter::Outcome burst = writer_.take_response();
    if (burst.succeeded) {
        ++total_bursts_;
        total_bytes_ += burst.bytes;
    } else {
        if (!std::exchange(write_failed_, true)) {
            unclaim(burst.address, unlanded_);
        }
        fail();
    }
    unlanded_ -= burst.bytes;
}

void Etr::check_bounds(Address address, std::uint32_t bytes) const {
    const bool scatters = tmc::axi_scatter_gather.is_set(file()[tmc::axictl]);
    const Address base = aligned(programmed_base());
    const bool is_inside = walk_ ? scatters && programmed_base() - walk_->first_entry() < SgEntry::size
                                 : !scatters && address >= base && address + bytes - base <= buffer_size();
    if (!is_inside) {
        file().report_misuse(MisuseKind::DmaOutsideBuffer, tmc::rwp.offset,
                             std::to_string(bytes) + " bytes went to " + hex_text(raw(address)) +
                                 ", which is not in the buffer of " +
                                 format_value({.unit = Unit::Size}, programmed_size()) +
                                 (scatters ? " whose table is at " : " at ") + hex_text(raw(programmed_base())));
    }
}

void Etr::fail() {
    drop_unassigned(Loss::BusError);
    halt_walk(true);
    raise_memory_error();
}

void Etr::drop_unassigned(Loss cause) {
    lose_all(unassigned_names_.ranges(), cause);
    unassigned_names_.clear();
    unassigned_payloads_.clear();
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
    held.insert(held.end(), unassigned_names_.ranges().begin(), unassigned_names_.ranges().end());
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
