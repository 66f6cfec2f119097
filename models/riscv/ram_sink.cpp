#include "tracefab/riscv/ram_sink.hpp"

#include <algorithm>
#include <cstring>

namespace tracefab {
namespace {

// What a sink needs to know of the two formats in order to pad them.
constexpr Field mseo{0, 2};
constexpr std::uint32_t mseo_start = 0;
constexpr std::uint32_t mseo_end = 3;
constexpr std::uint8_t n_trace_padding = 0xFF;
constexpr std::uint8_t e_trace_padding = 0x00;

}  // namespace

RvRamSink::RvRamSink(const sc_core::sc_module_name& name, const RvRamSinkParams& params, ClockDomain& clock)
    : RvControlled(name, clock, riscv::ram_control),
      params_(checked(this->name(), params)),
      fifo_(params.fifo_size),
      writer_(*this, axi, params.memory_width / 8, params.outstanding_writes),
      sram_(params.sram_size / riscv::ram_word_size) {
    params_.burst_size =
        least_of(params.burst_size, AxiTransfer::longest_burst * params.memory_width / 8, params.fifo_size / 2);
    add_registers();
}

void RvRamSink::attach(Ledger& ledger) {
    Component::attach(ledger);
    sram_shadow_ = &ledger.ram(name());
    writer_.follow_names_in(ledger.memory());
}

[[gnu::flatten]] Cycle RvRamSink::step(Cycle cycle) {
    if (is_closing()) {
        finish_flush(cycle);
    } else {
        take_beat(cycle);
    }
    move_out(cycle);
    return next_edge();
}

Cycle RvRamSink::next_edge() const {
    const bool can_take = !in.empty() && !stalls_ && (drops_beats() || has_room_for(in.next_size()));
    return std::min(can_take ? in.due() : asleep, next_edge_on_bus());
}

Cycle RvRamSink::next_edge_on_bus() const {
    const bool can_write = writer_.needs_tick() || (has_write() && writer_.can_start());
    return std::min(can_write ? writer_.free_from() : asleep, response_due());
}

Cycle RvRamSink::tick_while_off(Cycle cycle) {
    move_out(cycle);
    return next_edge_on_bus();
}

[[gnu::flatten]] Cycle RvRamSink::advance(Cycle first, Cycle last) {
    if (is_steady() && !writer_.waits() && writer_.send_rest(first, last, window_.in_memory)) {
        while (!has_write()) {
            const Promise promise = Promise::of(fifo_.capacity() - fifo_.size(), last);
            if (in.awaits(last)) {
                in.pull(promise);
            }
            Beats beats = in.offer(first, last);
            const auto completing = std::ranges::find_if(beats.stamps, [&](const BeatStamp& beat) {
                return fifo_.size() + (beat.end - beats.begin) >= write_size_;
            });
            const std::size_t before = completing - beats.stamps.begin();
            beats.keep(before + (before != beats.count() && can_write_ahead(completing->edge) ? 1 : 0));
            if (beats.empty() || !has_room_for(beats.size())) {
                break;
            }
            keep(beats);
            if (has_write()) {
                start_write();
                writer_.send(beats.last_edge(), last);
            }
        }
    }
    return next_edge();
}

bool RvRamSink::is_steady() const {
    const bool may_stall = params_.stall_on_wrap && riscv::ram_stop_on_wrap.is_set(file()[riscv::ram_control]);
    return !drops_beats() && !is_closing() && !stalls_ && !may_stall &&
           (!window_.in_memory || (axi.target().answers_ahead() &&
                                   axi.is_sure_of(window_.start, window_.end - window_.start) && !has_strayed_));
}

bool RvRamSink::can_write_ahead(Cycle edge) {
    if (next_write_ < window_.start || next_write_ + write_size_ >= window_.end ||
        (overwrites_ && !has_lost_to(Loss::Wrap))) {
        return false;
    }
    while (window_.in_memory) {
        axi.target().answer_through(edge);
        const Cycle due = response_due();
        if (due > edge) {
            break;
        }
        take_response(due);
    }
    return writer_.can_start() && writer_.free_from() <= edge &&
           (!window_.in_memory || axi.target().takes_run(edge, params_.memory_width / 8));
}

void RvRamSink::take_beat(Cycle cycle) {
    const Beats beat = stalls_ ? Beats{} : in.offer(cycle, cycle);
    if (beat.empty()) {
        return;
    }
    if (drops_beats()) [[unlikely]] {
        lose(beat.names(), Loss::SinkStopped);
        discarded_bytes_ += beat.size();
        gate_.note(beat.stamps.front().continues != 0, false);
        in.take(beat);
    } else if (has_room_for(beat.size())) {
        keep(beat);
    }
}

void RvRamSink::keep(const Beats& beats) {
    const std::uint8_t* first = beats.data;
    for (const BeatStamp* beat = beats.stamps.data(); is_n_trace_ && first != beats.data + beats.size(); ++beat) {
        const std::uint8_t* const end = beats.data + (beat->end - beats.begin);
        const bool starts_well =
            !gate_.at_message_start() || mseo.get(*first) == mseo_start || *first == n_trace_padding;
        is_n_trace_ = starts_well && (beat->continues != 0 || mseo.get(end[-1]) == mseo_end);
        gate_.note(beat->continues != 0, true);
        first = end;
    }
    gate_.note(beats.stamps.back().continues != 0, true);
    fifo_.push(beats.data, beats.names());
    in.take(beats);
}

void RvRamSink::finish_flush(Cycle cycle) {
    if (take_flush_due()) {
        in.request_flush();
    }
    if (!in.flushed()) {
        take_beat(cycle);
    }
    if (!in.flushed()) {
        return;
    }
    close();
    using Padding = RvRamSinkParams::Padding;
    const bool pads_n_trace = params_.padding == Padding::Inferred ? is_n_trace_ : params_.padding == Padding::NTrace;
    Beat idles{
        .names = {.size = static_cast<std::uint32_t>(round_up(fifo_.size(), riscv::ram_unit_size)) - fifo_.size()}};
    idles.data.fill(pads_n_trace ? n_trace_padding : e_trace_padding);
    fifo_.push(idles);
    idle_bytes_ += idles.size();
}

void RvRamSink::move_out(Cycle cycle) {
    if (response_due() <= cycle) {
        take_response(cycle);
    }
    if (writer_.free_from() > cycle) {
        return;
    }
    if (has_write() && writer_.can_start()) {
        start_write();
    }
    if (writer_.is_sending()) {
        writer_.send();
    }
}

void RvRamSink::start_write() {
    const Address address = next_write_;
    const std::uint32_t bytes = std::min(write_size_, fifo_.size());
    check_bounds(address, bytes);
    has_strayed_ = has_strayed_ || address < window_.start || address >= window_.end;
    if (overwrites_) {
        note_loss(Loss::Wrap);
    }
    const Loss overwritten = overwrites_ ? Loss::Wrap : Loss::Unread;
    if (window_.in_memory) {
        pop_units(bytes, writer_.start(address, {fifo_.data(), bytes}, overwritten));
    } else {
        store_in_sram(address, overwritten);
        note_written(address, bytes);
    }
    aim_at(after(address, bytes));
    if (address + bytes == window_.end) {
        overwrites_ = true;
        if (riscv::ram_stop_on_wrap.is_set(file()[riscv::ram_control])) {
            stalls_ = params_.stall_on_wrap;
            stop_at_once(Loss::SinkStopped);
        }
    }
}

void RvRamSink::store_in_sram(Address address, Loss overwritten) {
    const Address place{raw(address) % params_.sram_size};
    std::memcpy(&sram_[raw(place) / riscv::ram_word_size], fifo_.data(), riscv::ram_unit_size);
    pop_units(riscv::ram_unit_size, unit_names_);
    if (sram_shadow_ != nullptr) {
        sram_shadow_->put(place, unit_names_, overwritten);
    }
}

void RvRamSink::pop_units(std::uint32_t bytes, FrameNames& names) {
    static_assert(riscv::ram_unit_size == frame_size, "a Shadow names memory a frame at a time");
    names.payloads.assign(bytes / riscv::ram_unit_size, riscv::ram_unit_size);
    names.ranges.clear();
    fifo_.pop(bytes, [&names](const ByteRange& range) { names.ranges.push_back(range); });
}

void RvRamSink::check_bounds(Address address, std::uint32_t bytes) const {
    if (address < window_.start || address >= window_.end) {
        file().report_misuse(MisuseKind::DmaOutsideBuffer, riscv::ram_wp_low.offset,
                             std::to_string(bytes) + " bytes went to " + hex_text(raw(address)) +
                                 ", which is not between trRamStart, " + hex_text(raw(window_.start)) +
                                 ", and trRamLimit, " + hex_text(raw(window_.end) - riscv::ram_word_size));
    }
}

Address RvRamSink::after(Address address, std::uint32_t bytes) const {
    return address + bytes == window_.end ? window_.start : address + bytes;
}

void RvRamSink::aim_at(Address address) {
    // A burst ends at a multiple of its full size, and so never crosses a 4 KiB boundary.
    const std::uint64_t full = window_.in_memory ? params_.burst_size : riscv::ram_unit_size;
    const std::uint64_t to_end = address < window_.end ? window_.end - address : full;
    next_write_ = address;
    write_size_ = static_cast<std::uint32_t>(std::min(full - raw(address) % full, to_end));
}

void RvRamSink::note_written(Address address, std::uint32_t bytes) {
    bytes_written_ += bytes;
    write_pointer_ = after(address, bytes);
    if (address + bytes == window_.end) {
        wrapped_ = true;
        ++wraps_;
    }
}

void RvRamSink::take_response(Cycle edge) {
    const BurstWriter::Outcome burst = writer_.take_response(edge);
    responded_at_ = edge;
    has_strayed_ = has_strayed_ && !writer_.idle();
    ++(burst.succeeded ? bursts_ : bus_errors_);
    if (burst.disowned) {
        return;
    }
    if (burst.succeeded) {
        note_written(burst.address, burst.bytes);
    } else {
        stop_at_once(Loss::BusError);
        writer_.disown_all();
        aim_at(write_pointer_);
    }
}

void RvRamSink::stop_at_once(Loss cause) {
    close();
    gate_.drop_rest();
    fifo_.pop(fifo_.size(), [this, cause](const ByteRange& range) { lose(range, cause); });
}

void RvRamSink::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"bytes_written", bytes_written_, "Bytes stored, padding included"});
    counters.push_back({"idle_bytes", idle_bytes_, "Bytes of padding"});
    counters.push_back({"wraps", wraps_, "Times that trRamWP wrapped"});
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that arrived while it was stopped"});
    counters.push_back({"bursts", bursts_, "Write bursts completed"});
    counters.push_back({"bus_errors", bus_errors_, "Write bursts that failed"});
    counters.push_back({"axi_stall_cycles", axi.stall_cycles(AxiChannel::WriteData).count(),
                        "Cycles with write data offered and not taken"});
}

void RvRamSink::list_held(std::vector<ByteRange>& held) const {
    held.insert(held.end(), fifo_.names().begin(), fifo_.names().end());
    writer_.list_held(held);
}

void RvRamSink::list_waits(std::vector<Wait>& waits) const {
    std::optional<Cause> bus;
    if (!writer_.idle() && axi.empty(AxiChannel::WriteResponse)) {
        bus = axi.open_request(AxiChannel::WriteResponse);
        bus = bus ? bus : axi.back_pressure(AxiChannel::WriteAddress);
    }
    add_wait(waits, {this, "write trace"}, bus);
    if (stalls_) {
        waits.push_back({in.taking(), Cause::because(Cause::Kind::Outside, "it has stopped on a wrap", now())});
    } else if (is_open() && !in.empty() && has_write() && !writer_.can_start()) {
        add_wait(waits, in.taking(), bus);
    }
    if (is_closing()) {
        add_wait(waits, becoming_empty(), in.open_flush());
    }
}

}  // namespace tracefab
