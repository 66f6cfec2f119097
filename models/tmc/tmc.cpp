// The TMC's state machine and its path from ATB to the buffer.
#include "tracefab/tmc/tmc.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tracefab/base/management.hpp"

namespace tracefab {
namespace {

/// Keeps the beats that the credit pays for, or else the first if the receiver may overdraw it.
void keep_paid(Beats& beats, std::int32_t credit, bool may_overdraw) {
    beats.keep(std::max<std::size_t>(beats.count_within(credit), may_overdraw && !beats.empty() ? 1 : 0));
}

/// What is still to be had of a promise.
Promise rest_of(const Promise& made, std::int32_t credit) {
    return credit == made.credit ? made : Promise{made.until, credit};
}

}  // namespace

Tmc::Tmc(const sc_core::sc_module_name& name, const TmcParams& params, tmc::Configuration configuration,
         std::uint32_t more_devid, ClockDomain& clock, const Variant& variant)
    : Batched(name, clock),
      configuration_(configuration),
      variant_(variant),
      memory_word_(params.memory_width / 8),
      requests_syncs_(params.sync_requests),
      damage_(params.damage_every, params.seed) {
    using namespace management;
    constexpr std::uint32_t fifo_link = 0x32;
    const bool writes_memory = configuration == tmc::Configuration::Etr;
    add_registers(params);
    add_pointer_registers();
    pins_.add_outputs([this] { return tmc::full.is_set(status()); }, [this] { return formatter_is_stopped(); });
    add_all(
        registers_,
        {.part = is_soc600() ? tmc::soc600_etr_part : tmc::soc400_part,
         .devtype = configuration == tmc::Configuration::Etf ? fifo_link : management::buffer_sink_type,
         .devid = tmc::id_configuration.of(raw(configuration)) |
                  tmc::id_memory_width.of(std::countr_zero(memory_word_)) | more_devid,
         .authstatus = writes_memory ? non_secure_invasive.of(debug_allowed) | secure_invasive.of(debug_allowed) : 0,
         .has_lock = !is_soc600()});
}

void Tmc::take_in(Cycle cycle) {
    const bool uses_pins = pins_.in_use();
    if (uses_pins) [[unlikely]] {
        sample_pins();
    }
    if (packer_.has_frame()) {
        store_frames();
    }
    if (std::max(in.due(), takes_from_) <= cycle && !stalls_input()) {
        accept(in.offer(cycle, cycle));
    }
    if (flush_waiting_.any() || flush_running_.any()) {
        advance_flush();
    }
    if (packer_.has_frame()) {
        store_frames();
    }
    if (flush_to_) {
        finish_flush();
    }
    if (state_ != State::Running) {
        advance_state();
    }
    if (uses_pins) [[unlikely]] {
        pins_.publish();
    }
    const bool is_between_states = state_ != State::Running && !is_ready();
    unrest_.hold(flush_waiting_.any() || flush_running_.any() || is_between_states ||
                 (state_ == State::Running && sync_period() != 0));
}

Cycle Tmc::next_to_take_in() const {
    if (flush_waiting_.any() && !flush_running_.any()) {
        return next_cycle();
    }
    return stalls_input() ? asleep : std::max(in.due(), takes_from_);
}

bool Tmc::take_ahead(Cycle first, Cycle last) {
    in.note_time();
    first = std::max(first, takes_from_);
    if (std::max(first, in.next_due()) > last || stalls_input()) {
        return false;
    }
    const bool may_drop = has_lost_to(state_ == State::Running ? Loss::BusError : Loss::SinkStopped);
    const Promise made = is_capturing() ? promise(std::max(first, in.next_due()), last)
                                        : Promise{last, may_drop ? Promise::most_credit : 0};
    const bool may_overdraw = is_capturing() && lets_frames_wait();
    std::int32_t left = made.credit;
    do {
        if (in.awaits(made.until)) {
            in.pull(rest_of(made, in.next_due() >= takes_from_ ? left : 0));
        }
        Beats beats = in.offer(first, made.until);
        if (!beats.are_promised || !is_capturing()) {
            keep_paid(beats, left, may_overdraw);
        }
        if (beats.empty() || !is_source_id(beats.id)) {
            break;
        }
        left -= static_cast<std::int32_t>(beats.size() + beats.count());
        accept(beats);
    } while (may_overdraw && left <= 0 ? !packer_.has_frame() : !in.empty() || left > made.credit / 4);
    if (packer_.has_frame()) {
        store_frames();
    }
    return left != made.credit;
}

void Tmc::follow_enable() {
    const bool enabled = tmc::capture_enable.is_set(registers_[tmc::ctl]);
    if (!enabled) {
        check_last_reading();
    }
    if (enabled && state_ == State::Disabled) {
        start();
    } else if (!enabled && state_ == State::Stopped) {
        state_ = State::Disabled;
    } else if (!enabled && state_ != State::Disabled && state_ != State::Disabling) {
        disable_early();
    } else if (enabled && state_ == State::Disabling) {
        enable_early();
    }
}

// Software may watch RWP as it likes, so only the last reading of a capture counts.
void Tmc::check_last_reading() {
    if (std::exchange(has_hasty_reading_, false)) {
        registers_.report_misuse(
            MisuseKind::PointersWithoutFlush, tmc::rwp.offset,
            "it was read before any flush had completed, and not again before capture was disabled");
    }
}

void Tmc::disable_early() {
    const bool was_asked_to_stop = state_ != State::Running || flush_waiting_.manual || flush_running_.manual;
    registers_.report_misuse(MisuseKind::DisabledWithoutFlush, tmc::ctl.offset,
                             was_asked_to_stop ? "capture was disabled before its flush and stop had completed"
                                               : "capture was disabled with no flush and stop");
    lose_all(packer_.restart(formatted_), Loss::DisabledEarly);
    abandon_capture();
    if (flush_to_) {
        flush_to_ = stored_;
    }
    state_ = State::Disabling;
}

void Tmc::enable_early() {
    registers_.report_misuse(MisuseKind::ProgrammedWhileRunning, tmc::ctl.offset,
                             "capture was enabled while TMCReady was still clear");
    if (variant_.resumes_on_early_enable) {
        // It never passes through Disabled, which is where the pointers would be reloaded.
        stored_before_packer_ = stored_;
        state_ = State::Running;
        resume_capture();
    }
}

void Tmc::start() {
    const std::uint64_t unread = mode_ == tmc::Mode::Circular ? unread_ : 0;
    // The manual leaves other modes unpredictable.
    const auto wanted = static_cast<tmc::Mode>(tmc::mode_bits.get(registers_[tmc::mode]));
    const bool exists = wanted == tmc::Mode::SoftwareFifo ||
                        (wanted == tmc::Mode::HardwareFifo && configuration_ == tmc::Configuration::Etf);
    mode_ = exists ? wanted : tmc::Mode::Circular;
    formatted_ =
        mode_ != tmc::Mode::Circular || control(tmc::enable_formatting) || control(tmc::enable_trigger_insertion);
    packer_.restart(formatted_);
    stalls_on_stop_ = tmc::stall_on_stop.is_set(registers_[tmc::mode]);
    const Address first = begin_capture();
    if (is_soc600()) {
        restore_level();
    } else {
        read_pointer_ = write_pointer_ = first;
        level_ = 0;
        wrapped_ = false;
    }
    if (unread != 0 && level_ == 0 && configuration_ == tmc::Configuration::Etr) {
        registers_.report_misuse(
            MisuseKind::RestartedOverUnread, tmc::ctl.offset,
            "capture began again, though nobody had read RWP since " + std::to_string(unread) + " bytes were stored");
    }
    restored_ = latched_level_ = level_;
    stored_ = stored_before_packer_ = flushed_to_ = unread_ = read_in_word_ = 0;
    triggered_ = memory_error_ = false;
    trigger_event_at_.reset();
    test_word_.clear();
    state_ = State::Running;
}

void Tmc::stop() {
    if (state_ == State::Running) {
        packer_.stop(frames_per_word());
        trigger_event_at_.reset();
        state_ = State::Stopping;
    }
}

void Tmc::advance_state() {
    if (packer_.has_frame() || !output_idle()) {
        return;
    }
    if (state_ == State::Stopping || state_ == State::Draining) {
        become_ready(State::Stopped);
    } else if (state_ == State::Disabling && !flush_running_.any()) {
        become_ready(State::Disabled);
        follow_enable();
    }
}

void Tmc::become_ready(State state) {
    state_ = state;
    registers_[tmc::trg] = 0;
}

void Tmc::accept(const Beats& beats) {
    if (!is_capturing()) {
        lose(beats.names(), state_ == State::Running ? Loss::BusError : Loss::SinkStopped);
    } else if (beats.id == trigger_id) {
        if (control(tmc::enable_trigger_insertion)) {
            packer_.push(beats);
        } else {
            lose(beats.names(), Loss::Filtered);
        }
        note_trigger();
    } else {
        packer_.push(beats);
        if (beats.id == padding_id && formatted_) {
            lose(beats.names(), Loss::Filtered);
        }
    }
    in.take(beats);
}

std::uint64_t Tmc::sync_period() const {
    constexpr std::uint32_t shortest = 7;
    const std::uint32_t exponent = requests_syncs_ ? registers_[tmc::pscr] : 0;
    return exponent != 0 ? std::uint64_t{1} << std::max(exponent, shortest) : 0;
}

void Tmc::store_frames() {
    const std::uint64_t period = sync_period();
    while (packer_.has_frame()) {
        std::span<const FrameStamp> stamps = packer_.stamps();
        const bool is_promised = is_ahead(stamps.front().edge) && !lets_frames_wait();
        const std::uint64_t fit = is_promised ? stamps.size() : frames_that_fit(clock().cycle());
        if (fit == 0) {
            return;
        }
        const std::size_t most = period != 0 || trigger_event_at_ || damage_.is_on() ? 1 : stamps.size();
        if (damage_.is_on()) [[unlikely]] {
            damage_.pass(packer_.oldest_frame());
        }
        stamps = stamps.first(store(packer_.bytes(), stamps.first(std::min<std::uint64_t>(fit, most))));
        unread_ += payload_of(stamps);
        stored_ += stamps.size() * frame_size;
        total_frames_ += stamps.size();
        packer_.pop(stamps.size());
        if (period != 0 && stored_ % period == 0) {
            in.request_sync();
        }
        if (trigger_event_at_ && stored_ >= *trigger_event_at_) {
            on_trigger_event();
        }
    }
}

void Tmc::advance_flush() {
    if (!flush_running_.any()) {
        flush_running_ = std::exchange(flush_waiting_, {});
        if (state_ == State::Running) {
            in.request_flush();
        }
    }
    // Only a running TMC cares for what its sources hold.
    if (!flush_to_ && (state_ != State::Running || in.flushed())) {
        on_sources_flushed();
    }
}

void Tmc::finish_flush() {
    if (state_ == State::Disabling || memory_error_) {
        // What the flush waited for has been dropped, all but the writes that are on the bus.
        flush_to_ = stored_;
    }
    if (stored_ - unwritten() >= flush_to_ && !is_fetching()) {
        ++flushes_;
        flushed_to_ = stored_;
        flush_to_.reset();
        if (std::exchange(flush_running_, {}).downstream) {
            downstream_flush_stored();
        }
    }
}

void Tmc::on_sources_flushed() {
    if (state_ == State::Running) {
        embed_trigger(tmc::trigger_on_flush);
        if (control(tmc::stop_on_flush) && (flush_running_.manual || flush_running_.pin_or_trigger)) {
            stop();
        } else {
            packer_.flush(frames_per_word());
        }
    }
    flush_to_ = stored_before_packer_ + round_down(packer_.frames_made() * frame_size, alignment());
}

void Tmc::sample_pins() {
    if (pins_.take_trigger() && is_capturing()) {
        embed_trigger(tmc::trigger_on_trigger_in);
        note_trigger();
    }
    if (pins_.take_flush() && control(tmc::flush_on_flush_in)) {
        flush_waiting_.pin_or_trigger = true;
    }
}

void Tmc::note_trigger() {
    if (mode_ == tmc::Mode::Circular && !trigger_event_at_) {
        triggered_ = true;
        trigger_event_at_ = stored_ + (std::uint64_t{registers_[tmc::trg]} + 1) * tmc::word_size;
    }
}

void Tmc::on_trigger_event() {
    trigger_event_at_.reset();
    embed_trigger(tmc::trigger_on_trigger_event);
    if (control(tmc::stop_on_trigger_event)) {
        stop();
    } else if (control(tmc::flush_on_trigger_event)) {
        flush_waiting_.pin_or_trigger = true;
    }
}

void Tmc::embed_trigger(Field condition) {
    if (is_capturing() && control(condition) && control(tmc::enable_trigger_insertion)) {
        // Wherever the trigger goes from here, it can start a flush on any edge.
        scheduler().forgo_batches();
        packer_.push_trigger(padding_id);
    }
}

void Tmc::raise_memory_error() {
    memory_error_ = true;
    lose_all(packer_.restart(formatted_), Loss::BusError);
}

void Tmc::on_reset(Loss cause) {
    lose_all(packer_.restart(true), cause);
    damage_.restart();
    unrest_.hold(false);
    state_ = State::Disabled;
    mode_ = tmc::Mode::Circular;
    formatted_ = true;
    stalls_on_stop_ = memory_error_ = wrapped_ = has_hasty_reading_ = triggered_ = false;
    stored_ = stored_before_packer_ = restored_ = level_ = latched_level_ = unread_ = flushed_to_ = read_in_word_ = 0;
    read_pointer_ = write_pointer_ = first_pointer_ = {};
    test_word_.clear();
    flush_waiting_ = flush_running_ = {};
    flush_to_.reset();
    trigger_event_at_.reset();
}

void Tmc::list_waits(std::vector<Wait>& waits) const {
    if (clock().is_stopped() &&
        (flush_waiting_.any() || flush_running_.any() || (state_ != State::Running && !is_ready()))) {
        waits.push_back({finishing_flush(), Cause::for_want_of(clock())});
    }
    for (const Cause& cause : output_causes()) {
        waits.push_back({{this, "empty its buffer"}, cause});
        if (is_capturing() && packer_.has_frame()) {
            waits.push_back({in.taking(), cause});
        }
        if (flush_to_) {
            waits.push_back({finishing_flush(), cause});
        }
    }
    if (flush_running_.any() && !flush_to_) {
        add_wait(waits, finishing_flush(), in.open_flush());
    }
    if (stalls_input() && (!is_capturing() || (mode_ == tmc::Mode::SoftwareFifo && room() < alignment()))) {
        const char* reason = is_capturing() ? "software has not read its FIFO" : "it has stopped, with StallOnStop set";
        waits.push_back({in.taking(), Cause::because(Cause::Kind::Outside, reason, now())});
    }
}

void Tmc::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"frames", total_frames_, "Frames stored, padding included"});
    counters.push_back({"peak_bytes", peak_level_, "Highest fill of the buffer"});
    counters.push_back({"wraps", wraps_, "Captures that filled a circular buffer"});
    counters.push_back({"flushes", flushes_, "Flushes completed"});
    if (damage_.is_on()) {
        counters.push_back({"damaged_frames", damage_.damaged(), "Frames in which a bit was flipped"});
    }
}

}  // namespace tracefab
