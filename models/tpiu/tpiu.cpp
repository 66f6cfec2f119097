#include "tracefab/tpiu/tpiu.hpp"

#include <algorithm>
#include <bit>

#include "tracefab/base/management.hpp"

namespace tracefab {
namespace {

PortMode mode_in(std::uint32_t control) {
    if (tpiu::enable_continuous.is_set(control)) {
        return PortMode::Continuous;
    }
    return tpiu::enable_formatting.is_set(control) ? PortMode::Normal : PortMode::Bypass;
}

}  // namespace

Tpiu::Tpiu(const sc_core::sc_module_name& name, const TpiuParams& params, ClockDomain& atb_clock,
           ClockDomain& port_clock)
    : Batched(name, atb_clock),
      port_(checked(this->name(), params), *this, port_clock,
            [this](std::span<const std::uint8_t> bytes, std::uint8_t payload) { leave_pins(bytes, payload); }) {
    packer_.restart(false);
    add_port_registers(params);
    add_formatter_registers();
    management::add_all(registers_, {.part = tpiu::part, .devtype = tpiu::device_type, .devid = tpiu::device_id});
}

void Tpiu::add_port_registers(const TpiuParams& params) {
    registers_.add(tpiu::spsr, Field{0, params.port_width}.mask());
    registers_.add(tpiu::cpsr).on_write([this](std::uint32_t size) {
        if (std::has_single_bit(size) && (size & registers_[tpiu::spsr]) != 0) {
            registers_[tpiu::cpsr] = size;
            port_.set_width(static_cast<unsigned>(std::countr_zero(size)) + 1);
        }
    });
    registers_.add(tpiu::stpmr);
    registers_.add(tpiu::ctpmr)
        .value([this] { return registers_[tpiu::ctpmr] & ~tpiu::timed_pattern.when(!port_.pattern_running()); })
        .on_write([this](std::uint32_t control) { port_.set_pattern(control, registers_[tpiu::tprcr]); });
    registers_.add(tpiu::tprcr);
    registers_.add(tpiu::fscr).on_write([this](std::uint32_t /*written*/) {
        port_.set_sync_period(registers_[tpiu::fscr]);
    });
    port_.set_sync_period(tpiu::fscr.reset);
    registers_.add(tpiu::extctl_in);
    registers_.add(tpiu::extctl_out);
}

void Tpiu::add_formatter_registers() {
    const auto reset_trigger_counter = [this](std::uint32_t /*written*/) {
        words_to_trigger_ = 0;
        triggered_ = false;
    };
    registers_.add(tpiu::stmr).value([this] {
        return tpiu::stmr.reset | tpiu::triggered.when(triggered_) |
               tpiu::trigger_counter_running.when(words_to_trigger_ != 0);
    });
    registers_.add(tpiu::tcvr).on_write(reset_trigger_counter);
    registers_.add(tpiu::tmr).on_write(reset_trigger_counter);
    registers_.add(tpiu::ffsr).value([this] {
        return tpiu::ffsr.reset | tpiu::flush_in_progress.when(flushing_.has_value()) |
               tpiu::formatter_stopped.when(state_ == State::Stopped);
    });
    registers_.add(tpiu::ffcr)
        .value([this] {
            const bool manual = flushes_asked_[raw(FlushCause::Manual)] || flushing_ == FlushCause::Manual;
            return registers_[tpiu::ffcr] | tpiu::flush_manually.when(manual);
        })
        .on_write([this](std::uint32_t written) { write_control(written); });
}

void Tpiu::on_reset(Loss cause) {
    lose_all(packer_.restart(false), cause);
    lose_all(names_in_port_.ranges(), cause);
    names_in_port_.clear();
    port_.reset();
    port_.set_sync_period(tpiu::fscr.reset);
    state_ = State::Running;
    mode_ = PortMode::Bypass;
    port_knows_mode_ = true;
    took_data_ = restart_asked_ = triggered_ = false;
    flushes_asked_.reset();
    flushing_.reset();
    words_to_trigger_ = 0;
}

std::string_view Tpiu::state_name() const {
    // In the order of State.
    static constexpr std::array names{"running", "emptying", "draining", "stopped"};
    return names.at(raw(state_));
}

void Tpiu::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"frames", port_.frames(), "Frames that have left the pins"});
    counters.push_back({"port_busy_cycles", port_.busy_cycles(), "Port cycles that carried part of a frame"});
    counters.push_back({"triggers", triggers_, "Triggers marked, in the stream or on TRACECTL"});
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that arrived while the formatter was stopped"});
}

void Tpiu::list_held(std::vector<ByteRange>& held) const {
    packer_.list_held(held);
    held.insert(held.end(), names_in_port_.ranges().begin(), names_in_port_.ranges().end());
}

void Tpiu::list_waits(std::vector<Wait>& waits) const {
    const bool is_stopping = state_ == State::Emptying || state_ == State::Draining;
    if (clock().is_stopped() && (flushes_asked_.any() || flushing_ || is_stopping)) {
        waits.push_back({{this, "finish a flush"}, Cause::for_want_of(clock())});
    }
    if (const ClockDomain& port_clock = port_.clock(); port_clock.is_stopped()) {
        if (is_stopping) {
            waits.push_back({{this, "stop its formatter"}, Cause::for_want_of(port_clock)});
        }
        if (!takes_beats() && port_.fifo.room_from() == Cycle::never() && !in.empty()) {
            waits.push_back({in.taking(), Cause::for_want_of(port_clock)});
        }
    } else if (has_item_for_port() || state_ == State::Draining) {
        // A test pattern that is not timed lasts until software ends it.
        const auto kind = port_.pattern_running() ? Cause::Kind::Outside : Cause::Kind::Delay;
        waits.push_back({in.taking(), Cause::because(kind, "its port is busy", now())});
    }
    if (flushing_) {
        add_wait(waits, {this, "finish a flush"}, in.open_flush());
    }
}

void Tpiu::write_control(std::uint32_t written) {
    if (tpiu::flush_manually.is_set(written)) {
        flushes_asked_.set(raw(FlushCause::Manual));
    }
    if (state_ == State::Running) {
        // Linux clears the mode bits as it asks for a stop, which must not change the format in mid-stream.
        if (!took_data_ && mode_in(written) != mode_) {
            start();
        }
    } else if (!asks_for(tpiu::stop_on_flush) && !asks_for(tpiu::stop_on_trigger)) {
        restart_asked_ = true;
        if (state_ == State::Stopped) {
            start();
        }
    }
}

void Tpiu::start() {
    state_ = State::Running;
    mode_ = mode_in(registers_[tpiu::ffcr]);
    packer_.restart(mode_ != PortMode::Bypass);
    port_knows_mode_ = false;
    took_data_ = false;
    restart_asked_ = false;
}

void Tpiu::stop() {
    if (state_ == State::Running) {
        state_ = State::Emptying;
        packer_.stop();
    }
}

Cycle Tpiu::step(Cycle cycle) {
    if (port_.stopped.take(cycle)) {
        state_ = State::Stopped;
        if (restart_asked_) {
            start();
        }
    }
    if (pins_.take_trigger()) {
        if (asks_for(tpiu::mark_trigger_in)) {
            mark_trigger();
        }
        start_trigger_counter();
    }
    if (pins_.take_flush() && asks_for(tpiu::flush_on_flush_in)) {
        flushes_asked_.set(raw(FlushCause::Pin));
    }
    if (has_item_for_port() && port_.fifo.room_from() <= cycle) {
        feed_port();
    }
    if (state_ != State::Running) {
        discard(cycle, cycle);
    } else if (takes_beats()) {
        take_beat();
    }
    serve_flushes();
    return next_edge();
}

Cycle Tpiu::advance(Cycle first, Cycle last) {
    if (draws_batches() && has_lost_to(Loss::SinkStopped)) {
        do {
            if (in.awaits(last)) {
                in.pull({last, Promise::most_credit});
            }
        } while (discard(first, last));
    }
    return next_edge();
}

Cycle Tpiu::next_edge() const {
    if (flushing_ && in.flushed()) {
        return next_cycle();
    }
    return least_of(takes_beats() ? in.due() : asleep, has_item_for_port() ? port_.fifo.room_from() : asleep,
                    port_.stopped.due());
}

bool Tpiu::discard(Cycle first, Cycle last) {
    const Beats beats = in.offer(first, last);
    if (beats.empty()) {
        return false;
    }
    lose(beats.names(), Loss::SinkStopped);
    discarded_bytes_ += beats.size();
    in.take(beats);
    return true;
}

void Tpiu::take_beat() {
    const Beat* beat = in.front();
    if (beat == nullptr) {
        return;
    }
    took_data_ = true;
    packer_.push(*beat);
    if (beat->id == padding_id && mode_ != PortMode::Bypass) {
        lose(beat->names, Loss::Filtered);
    } else if (beat->id == trigger_id) {
        start_trigger_counter();
    }
    in.pop();
}

bool Tpiu::has_item_for_port() const {
    return !port_knows_mode_ || packer_.has_frame() || state_ == State::Emptying;
}

void Tpiu::feed_port() {
    if (!port_knows_mode_) {
        port_knows_mode_ = true;
        port_.fifo.push({.kind = PortItem::Kind::Start, .mode = mode_});
    } else if (packer_.has_frame()) {
        frame_names_.clear();
        const Frame frame = packer_.pop(frame_names_);
        names_in_port_.push_all(frame_names_);
        port_.fifo.push({.frame = {frame, frame_names_.payloads.front()}});
        count_frame_towards_trigger();
    } else {
        state_ = State::Draining;
        port_.fifo.push({.kind = PortItem::Kind::Stop});
    }
}

void Tpiu::serve_flushes() {
    if (flushing_ && in.flushed()) {
        flushing_.reset();
        if (asks_for(tpiu::mark_flush)) {
            mark_trigger();
        }
        if (asks_for(tpiu::stop_on_flush)) {
            stop();
        } else {
            packer_.flush();
        }
    }
    if (!flushing_ && flushes_asked_.any()) {
        const auto first = static_cast<std::uint8_t>(std::countr_zero(flushes_asked_.to_ulong()));
        flushes_asked_.reset(first);
        flushing_ = FlushCause{first};
        in.request_flush();
    }
}

void Tpiu::start_trigger_counter() {
    if (words_to_trigger_ != 0) {
        return;
    }
    // The factors are 2^1, 2^2, 2^4, 2^8 and 2^16, so the register's value is their product's exponent.
    words_to_trigger_ = std::uint64_t{registers_[tpiu::tcvr]} << registers_[tpiu::tmr];
    if (words_to_trigger_ == 0) {
        trigger_event();
    }
}

void Tpiu::count_frame_towards_trigger() {
    constexpr std::uint64_t words_per_frame = frame_size / sizeof(std::uint32_t);
    if (words_to_trigger_ != 0) {
        words_to_trigger_ -= std::min(words_to_trigger_, words_per_frame);
        if (words_to_trigger_ == 0) {
            trigger_event();
        }
    }
}

void Tpiu::trigger_event() {
    triggered_ = true;
    if (asks_for(tpiu::mark_trigger_event)) {
        mark_trigger();
    }
    if (asks_for(tpiu::flush_on_trigger)) {
        flushes_asked_.set(raw(FlushCause::Trigger));
    }
    if (asks_for(tpiu::stop_on_trigger)) {
        stop();
    }
}

void Tpiu::mark_trigger() {
    if (state_ != State::Running) {
        return;
    }
    ++triggers_;
    if (mode_ == PortMode::Continuous) {
        took_data_ = true;
        packer_.push_trigger(padding_id);
    }
}

void Tpiu::leave_pins(std::span<const std::uint8_t> bytes, std::uint8_t payload) {
    leaving_names_.clear();
    names_in_port_.pop_frame(payload, leaving_names_);
    if (on_frame && mode_ != PortMode::Bypass && bytes.size() == frame_size) {
        on_frame(bytes, leaving_names_);
    } else if (ledger() != nullptr) {
        for (const ByteRange& range : leaving_names_.ranges) {
            ledger()->deliver(range, mode_ != PortMode::Bypass);
        }
    }
    if (on_pins) {
        on_pins(bytes);
    }
}

}  // namespace tracefab
