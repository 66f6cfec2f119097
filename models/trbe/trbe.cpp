// The TRBE's input: the pointer, and the events that it comes to.
#include "tracefab/trbe/trbe.hpp"

#include <algorithm>

#include "tracefab/base/ledger/ledger.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

Trbe::Trbe(const sc_core::sc_module_name& name, const TrbeParams& params, ClockDomain& clock)
    : Batched(name, clock),
      ClockWatcher(clock.scheduler()),
      params_(checked(this->name(), params)),
      interrupt_(clock, clock.cycles_in(params.interrupt_latency)),
      fifo_(params.fifo_size),
      writer_(*this, axi, params.memory_width / 8, params.outstanding_writes) {
    params_.burst_size =
        least_of(params.burst_size, AxiTransfer::longest_burst * params.memory_width / 8, params.fifo_size / 2);
    add_registers();
}

void Trbe::attach(Ledger& ledger) {
    Component::attach(ledger);
    writer_.follow_names_in(ledger.memory());
}

Cycle Trbe::step(Cycle cycle) {
    take_beat(cycle);
    if (drain_ == Drain::Flushing && in.flushed()) {
        drain_ = Drain::Writing;
        owed_ = fifo_.size();
    }
    move_out(cycle);
    follow_drain();
    follow_state();
    return next_edge();
}

void Trbe::on_reset(Loss cause) {
    drop_fifo(cause);
    writer_.disown_all();
    is_read_stale_ = is_reading_;
    walk_ = survey_ = {};
    limit_word_ = status_word_ = 0;
    restart_pointer_ = pointer_ != Address{} ? pointer_ : restart_pointer_;
    base_ = limit_ = pointer_ = sure_end_ = {};
    has_wrapped_ = has_met_doubt_ = follows_tsb_ = spoils_next_write_ = false;
    ignores_writes_until_ = {};
    barriers_owed_ = 0;
    interrupt_.drive(false);
    if (std::exchange(drain_, Drain::Done) != Drain::Done) {
        unrest_.hold(false);
        scheduler().notify(drained_);
    }
    follow_state();
}

Cycle Trbe::tick_while_off(Cycle cycle) {
    move_out(cycle);
    follow_state();
    return next_edge_on_bus();
}

Cycle Trbe::next_edge() const {
    return std::min(can_take() ? in.due() : asleep, next_edge_on_bus());
}

Cycle Trbe::next_edge_on_bus() const {
    const bool has_fault = !fifo_.empty() && walk_.is_at(next_address()) && walk_.fault();
    const bool has_work = writer_.needs_tick() || can_write() || has_fault ||
                          (needs_walk() && !writer_.is_sending() && !axi.waiting(AxiChannel::ReadAddress));
    return least_of(has_work ? std::max(writer_.free_from(), next_cycle()) : asleep, response_due(),
                    axi.due(AxiChannel::ReadData));
}

bool Trbe::can_take() const {
    const bool stores = is_collecting() || !overruns_.empty();
    return !in.empty() && (!stores || fifo_.size() + in.next_size() <= fifo_.capacity());
}

void Trbe::take_beat(Cycle cycle) {
    const Beats beat = can_take() ? in.offer(cycle, cycle) : Beats{};
    if (beat.empty()) {
        return;
    }
    if (beat.id == trigger_id) {
        lose(beat.names(), Loss::Filtered);
        meet_trigger();
    }
    for (std::uint32_t done = 0; beat.id != trigger_id && done != beat.size();) {
        const ByteRange rest = beat.names().part(done, beat.size() - done);
        done += is_collecting() ? collect(beat.data + done, rest) : overrun(beat.data + done, rest);
    }
    in.take(beat);
}

std::uint32_t Trbe::collect(const std::uint8_t* data, const ByteRange& names) {
    const bool counts_down = is_counting_down();
    std::uint32_t& countdown = registers_[trbe::trg];
    const auto count = static_cast<std::uint32_t>(
        least_of<std::uint64_t>(names.size, limit_ - pointer_, std::uint64_t{counts_down ? countdown : names.size}));
    store(data, names.part(0, count), pointer_, has_wrapped_ ? Loss::Wrap : Loss::Overwritten);
    pointer_ = pointer_ + count;
    if (pointer_ == limit_) {
        reach_limit();
    }
    if (counts_down && (countdown -= count) == 0) {
        end_countdown();
    }
    return count;
}

std::uint32_t Trbe::overrun(const std::uint8_t* data, const ByteRange& names) {
    if (overruns_.empty()) {
        const bool is_full = is_enabled() && trbe::status_code.get(registers_[trbe::sr]) == trbe::code_filled;
        const bool has_aborted = is_enabled() && trbe::event_class.get(registers_[trbe::sr]) != trbe::class_buffer;
        lose(names, has_aborted ? Loss::BusError : is_full ? Loss::BufferFull : Loss::SinkStopped);
        discarded_bytes_ += names.size;
        return names.size;
    }
    Stretch& place = overruns_.front();
    const std::uint32_t count = std::min(names.size, place.size);
    store(data, names.part(0, count), place.address, place.overwritten);
    place.address = place.address + count;
    if ((place.size -= count) == 0) {
        overruns_.erase(overruns_.begin());
        owed_ = fifo_.size();
    }
    return count;
}

void Trbe::store(const std::uint8_t* data, const ByteRange& names, Address address, Loss overwritten) {
    fifo_.push(data, names);
    if (Stretch* last = stretches_.empty() ? nullptr : &stretches_.back();
        last != nullptr && last->address + last->size == address && last->overwritten == overwritten) {
        last->size += names.size;
    } else {
        stretches_.push({address, names.size, overwritten});
    }
}

void Trbe::reach_limit() {
    using namespace trbe;
    using armv9::TrbeErrata;
    const std::uint32_t mode = buffer_mode.get(registers_[limitr]);
    ++wraps_;
    pointer_ = base_;
    has_wrapped_ = true;
    status_word_ = registers_[sr] |= wrapped.mask();
    if (mode == mode_wrap) {
        raise(0);
    } else if (mode != mode_circular) {
        raise(stopped.mask() | status_code.of(code_filled));
        if (errata_.out_of_range) {
            overruns_.push_back({limit_, TrbeErrata::out_of_range_size, Loss::Erratum});
        }
        if (errata_.overwrite) {
            overruns_.push_back({base_, TrbeErrata::overwrite_size, Loss::Erratum});
        }
    }
    sure_end_ = base_;
}

void Trbe::meet_trigger() {
    using namespace trbe;
    const std::uint32_t mode = trigger_mode.get(registers_[limitr]);
    if (is_collecting() && (mode == trigger_stops || mode == trigger_interrupts) && !has_status(triggered)) {
        status_word_ = registers_[sr] |= triggered.mask();
        if (registers_[trg] == 0) {
            end_countdown();
        }
    }
}

void Trbe::end_countdown() {
    using namespace trbe;
    const bool stops = trigger_mode.get(registers_[limitr]) == trigger_stops && !has_status(stopped);
    raise(stops ? stopped.mask() | status_code.of(code_triggered) : 0);
    owed_ = stops ? fifo_.size() : owed_;
}

void Trbe::raise(std::uint32_t status) {
    status_word_ = registers_[trbe::sr] |= status | trbe::interrupt.mask();
    interrupt_.drive(true);
}

void Trbe::abort(std::uint32_t code, Address address) {
    using namespace trbe;
    drop_fifo(Loss::BusError);
    if (event_class.get(registers_[sr]) != class_buffer) {
        return;
    }
    ++aborts_;
    pointer_ = address;
    registers_[sr] = status_code.replace(registers_[sr], code);
    raise(stopped.mask() | event_class.of(class_stage1_abort) | external_abort.when(code >= raw(Fault::External)));
}

void Trbe::drop_fifo(Loss cause) {
    fifo_.pop(fifo_.size(), [this, cause](const ByteRange& range) { lose(range, cause); });
    stretches_.clear();
    overruns_.clear();
    owed_ = 0;
}

void Trbe::follow_drain() {
    if (drain_ == Drain::Writing && owed_ == 0 && writer_.idle()) {
        drain_ = Drain::Done;
        unrest_.hold(false);
        scheduler().notify(drained_);
    }
}

std::string_view Trbe::state_name() const {
    if (!is_enabled()) {
        return "disabled";
    }
    return is_collecting() ? "running" : "stopped";
}

std::optional<BufferFill> Trbe::fill() const {
    const std::uint64_t capacity = std::max(limit_, base_) - base_;
    return BufferFill{has_wrapped_ ? capacity : std::min(std::max(pointer_, base_) - base_, capacity), capacity};
}

void Trbe::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"bytes_written", bytes_written_, "Bytes in the write bursts that completed"});
    counters.push_back({"bursts", bursts_, "Write bursts completed"});
    counters.push_back({"wraps", wraps_, "Times that the pointer reached the limit"});
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that arrived while it was stopped or disabled"});
    counters.push_back({"table_reads", table_reads_, "Descriptors read from the page tables"});
    counters.push_back({"aborts", aborts_, "Times that a fault stopped it"});
    counters.push_back({"axi_stall_cycles", axi.stall_cycles(AxiChannel::WriteData).count(),
                        "Cycles with write data offered and not taken"});
}

void Trbe::list_held(std::vector<ByteRange>& held) const {
    held.insert(held.end(), fifo_.names().begin(), fifo_.names().end());
    writer_.list_held(held);
}

void Trbe::list_waits(std::vector<Wait>& waits) const {
    std::optional<Cause> bus;
    if (!writer_.idle() && axi.empty(AxiChannel::WriteResponse)) {
        bus = axi.open_request(AxiChannel::WriteResponse);
        bus = bus ? bus : axi.back_pressure(AxiChannel::WriteAddress);
    } else if (writer_.idle() && !fifo_.empty() && axi.empty(AxiChannel::ReadData)) {
        bus = is_reading_ ? axi.open_request(AxiChannel::ReadData) : axi.back_pressure(AxiChannel::ReadAddress);
    }
    add_wait(waits, {this, "write trace"}, bus);
    if (!in.empty() && !can_take() && !can_write()) {
        add_wait(waits, in.taking(), bus);
    }
    if (drain_ != Drain::Done) {
        add_wait(waits, {this, "complete a barrier"}, drain_ == Drain::Flushing ? in.open_flush() : bus);
    }
}

}  // namespace tracefab
