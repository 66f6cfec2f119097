#include "tracefab/tmc/etb10.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "tracefab/base/management.hpp"

namespace tracefab {
namespace {

constexpr std::uint32_t words_per_frame = frame_size / etb10::word_size;

}  // namespace

ParameterTable<Etb10Params> Etb10Params::table() {
    static constexpr std::array entries{parameter<Etb10Params, &Etb10Params::size>({.name = "size",
                                                                                    .unit = Unit::Size,
                                                                                    .min = 512,
                                                                                    .max = mebibyte,
                                                                                    .power_of_two = true,
                                                                                    .meaning = "Size of the RAM"}),
                                        parameter<Etb10Params, &Etb10Params::width>({.name = "width",
                                                                                     .unit = Unit::Bits,
                                                                                     .min = 32,
                                                                                     .max = 32,
                                                                                     .basis = Basis::Documented,
                                                                                     .meaning = "Width of the ATB"})};
    return entries;
}

Etb10::Etb10(const sc_core::sc_module_name& name, const Etb10Params& params, ClockDomain& clock)
    : Batched(name, clock), ram_(checked(static_cast<const char*>(name), params).size / etb10::word_size) {
    add_registers();
    pins_.add_outputs([this] { return full_; }, [this] { return acquisition_complete_; });
    management::add_all(registers_, {.part = etb10::part, .devtype = management::buffer_sink_type});
}

void Etb10::attach(Ledger& ledger) {
    Component::attach(ledger);
    shadow_ = &ledger.ram(name());
}

void Etb10::on_reset(Loss cause) {
    lose_all(packer_.restart(true), cause);
    if (shadow_ != nullptr) {
        shadow_->lose(Address{}, depth() / words_per_frame, cause);
    }
    std::ranges::fill(ram_, 0);
    read_pointer_ = write_pointer_ = trigger_delay_ = 0;
    enabled_ = capturing_ = full_ = acquisition_complete_ = false;
    formatted_ = true;
    words_stored_ = 0;
    flush_waiting_ = flush_running_ = Flush::None;
    trigger_event_at_.reset();
}

Cycle Etb10::step(Cycle cycle) {
    sample_pins();
    if (const Beats beats = in.offer(cycle, cycle); !beats.empty()) {
        accept(beats);
    }
    advance_flush();
    store_frames();
    if (pins_.in_use()) {
        pins_.publish();
    }
    return next_edge();
}

Cycle Etb10::advance(Cycle first, Cycle last) {
    while (true) {
        if (in.awaits(last)) {
            in.pull(Promise::of(Promise::most_credit, last));
        }
        Beats beats = in.offer(first, last);
        beats.keep(beats.count_within(credit()));
        if (beats.empty() || !is_source_id(beats.id)) {
            return next_edge();
        }
        accept(beats);
        store_frames();
    }
}

std::int32_t Etb10::credit() const {
    if (!capturing_) {
        return has_lost_to(Loss::SinkStopped) ? Promise::most_credit : 0;
    }
    const std::uint64_t unwritten = depth() - std::min<std::uint64_t>(depth(), words_stored_);
    return has_lost_to(Loss::Wrap) ? Promise::most_credit : FramePacker::credit_for(unwritten * etb10::word_size);
}

Cycle Etb10::next_edge() const {
    // A trigger event may have stopped capture under a flush, which then ends on the next edge.
    const bool flush_can_move = flush_running_ == Flush::None ? flush_waiting_ != Flush::None : !capturing_;
    return flush_can_move ? next_cycle() : in.due();
}

void Etb10::sample_pins() {
    if (pins_.take_trigger() && capturing_) {
        embed_trigger(etb10::trigger_on_trigger_in);
        trigger_event_at_ = trigger_event_at_.value_or(words_stored_ + trigger_delay_ + 1);
    }
    if (pins_.take_flush() && control(etb10::flush_on_flush_in)) {
        request_flush(Flush::Automatic);
    }
}

void Etb10::accept(const Beats& beats) {
    if (!capturing_) {
        lose(beats.names(), Loss::SinkStopped);
    } else {
        packer_.push(beats);
        if (beats.id == padding_id && formatted_) {
            lose(beats.names(), Loss::Filtered);
        }
    }
    in.take(beats);
}

void Etb10::store_frames() {
    while (packer_.has_frame()) {
        const bool overwrites = words_stored_ >= depth();
        // The frames of one go share a cause of loss, and lie in a row unless there is only one.
        const std::uint64_t room =
            std::min<std::uint64_t>(depth() - write_pointer_, depth() - (overwrites ? 0 : words_stored_));
        const std::span<const FrameStamp> frames = packer_.stamps().first(
            trigger_event_at_ ? 1 : std::clamp<std::uint64_t>(room / words_per_frame, 1, packer_.stamps().size()));
        if (overwrites) {
            note_loss(Loss::Wrap);
        }
        frame_names_.clear();
        take_names(frames, packer_.names(), frame_names_);
        if (shadow_ != nullptr) {
            shadow_->put(address_of(write_pointer_), frame_names_, overwrites ? Loss::Wrap : Loss::Unread);
        }
        write_words({packer_.bytes(), frames.size() * frame_size});
        total_frames_ += frames.size();
        packer_.pop(frames.size());
        if (trigger_event_at_ && words_stored_ >= *trigger_event_at_ && !std::exchange(acquisition_complete_, true)) {
            on_trigger_event();
        }
    }
}

void Etb10::write_words(std::span<const std::uint8_t> bytes) {
    words_stored_ += bytes.size() / etb10::word_size;
    peak_words_ = std::max(peak_words_, std::min<std::uint64_t>(words_stored_, depth()));
    while (!bytes.empty()) {
        const std::size_t words = std::min<std::size_t>(bytes.size() / etb10::word_size, depth() - write_pointer_);
        std::memcpy(&ram_[write_pointer_], bytes.data(), words * etb10::word_size);
        bytes = bytes.subspan(words * etb10::word_size);
        write_pointer_ = static_cast<std::uint32_t>((write_pointer_ + words) % depth());
        if (write_pointer_ == 0 && !std::exchange(full_, true)) {
            ++wraps_;
        }
    }
}

void Etb10::advance_flush() {
    if (flush_running_ == Flush::None) {
        flush_running_ = std::exchange(flush_waiting_, Flush::None);
        if (flush_running_ != Flush::None && capturing_) {
            in.request_flush();
        }
    }
    if (flush_running_ == Flush::None || (capturing_ && !in.flushed())) {
        return;
    }
    embed_trigger(etb10::trigger_on_flush);
    if (control(etb10::stop_on_flush)) {
        stop();
    } else if (capturing_) {
        packer_.flush();
    }
    flush_running_ = Flush::None;
    ++flushes_;
}

void Etb10::on_trigger_event() {
    embed_trigger(etb10::trigger_on_trigger_event);
    if (control(etb10::stop_on_trigger_event)) {
        stop();
    } else if (control(etb10::flush_on_trigger_event)) {
        request_flush(Flush::Automatic);
    }
}

void Etb10::embed_trigger(Field condition) {
    if (capturing_ && control(condition) && control(etb10::continuous_formatting)) {
        packer_.push_trigger(padding_id);
    }
}

void Etb10::start() {
    store_frames();  // Those of a capture that was disabled within this cycle.
    if (write_pointer_ % words_per_frame != 0) {
        registers_.report_misuse(MisuseKind::UnalignedPointer, etb10::rwp.offset,
                                 "capture starts at word " + hex_text(write_pointer_) + ", in the middle of a frame");
    }
    formatted_ = control(etb10::enable_formatting) || control(etb10::continuous_formatting);
    packer_.restart(formatted_);
    words_stored_ = 0;
    trigger_event_at_.reset();
    full_ = acquisition_complete_ = false;
    capturing_ = true;
}

void Etb10::stop() {
    if (std::exchange(capturing_, false)) {
        packer_.stop();
    }
}

void Etb10::add_registers() {
    using namespace etb10;
    registers_.add(rdp, depth());
    registers_.add(sts).value([this] {
        return full.when(full_) | triggered.when(trigger_event_at_.has_value()) |
               acquisition_complete.when(acquisition_complete_) | formatter_empty.when(packer_.empty());
    });
    add_word_count(rrp, read_pointer_);
    add_word_count(rwp, write_pointer_);
    add_word_count(trg, trigger_delay_);
    registers_.add(rrd).value([this] { return is_readable() ? ram_[read_pointer_] : no_data; }).after_read([this] {
        pop_word();
    });
    registers_.add(rwd)
        .without_waking()
        .programmed_while([this] { return is_stopped(); })
        .on_write([this](std::uint32_t value) { push_word(value); });
    registers_.add(ctl).on_write([this](std::uint32_t /*value*/) { follow_enable(); });
    registers_.add(ffsr).value([this] {
        return flush_in_progress.when(flush_running_ != Flush::None) | formatter_stopped.when(is_stopped());
    });
    registers_.add(ffcr)
        .value([this] { return registers_[ffcr] | flush_manual.when(is_flushing_manually()); })
        .on_write([this](std::uint32_t value) {
            // Writing back a FOnMan that still reads 1 asks for nothing new.
            if (flush_manual.is_set(value) && !is_flushing_manually()) {
                request_flush(Flush::Manual);
            }
        });
}

/// Adds a register that is as wide as the RAM's address, and ignores writes during capture.
void Etb10::add_word_count(const Register& which, std::uint32_t& count) {
    registers_.add(which)
        .programmed_while([this] { return is_stopped(); })
        .value([&count] { return count; })
        .on_write([this, &count](std::uint32_t value) { count = is_stopped() ? value % depth() : count; });
}

void Etb10::follow_enable() {
    const bool was_enabled = std::exchange(enabled_, etb10::capture_enable.is_set(registers_[etb10::ctl]));
    if (enabled_ && !was_enabled) {
        start();
    } else if (!enabled_ && capturing_) {
        registers_.report_misuse(MisuseKind::DisabledWithoutFlush, etb10::ctl.offset,
                                 is_flushing_manually() ? "capture was disabled before its flush and stop had completed"
                                                        : "capture was disabled with no flush and stop");
        stop();
    }
}

void Etb10::pop_word() {
    if (!is_readable()) {
        return;
    }
    if (shadow_ != nullptr && (read_pointer_ + 1) % words_per_frame == 0) {
        shadow_->read_out(address_of(read_pointer_));
    }
    read_pointer_ = (read_pointer_ + 1) % depth();
}

void Etb10::push_word(std::uint32_t value) {
    if (!is_stopped()) {
        return;
    }
    if (shadow_ != nullptr) {
        shadow_->lose(address_of(write_pointer_), 1, Loss::Unread);
    }
    ram_[write_pointer_] = value;
    write_pointer_ = (write_pointer_ + 1) % depth();
}

void Etb10::list_waits(std::vector<Wait>& waits) const {
    if (clock().is_stopped() && std::max(flush_waiting_, flush_running_) != Flush::None) {
        waits.push_back({{this, "finish a flush"}, Cause::for_want_of(clock())});
    }
    if (flush_running_ != Flush::None && capturing_) {
        add_wait(waits, {this, "finish a flush"}, in.open_flush());
    }
}

void Etb10::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"frames", total_frames_, "Frames stored, padding included"});
    counters.push_back({"peak_bytes", peak_words_ * etb10::word_size, "Highest fill of the RAM"});
    counters.push_back({"wraps", wraps_, "Captures in which RWP wrapped"});
    counters.push_back({"flushes", flushes_, "Flushes completed"});
}

}  // namespace tracefab
