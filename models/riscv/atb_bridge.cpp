#include "tracefab/riscv/atb_bridge.hpp"

#include <algorithm>
#include <utility>

#include "tracefab/formats/frame.hpp"

namespace tracefab {

ParameterTable<RvAtbBridgeParams> RvAtbBridgeParams::table() {
    using Params = RvAtbBridgeParams;
    static constexpr std::array entries{
        parameter<Params, &Params::in_width>(atb_width("in_width", "Width of the input, which carries messages")),
        parameter<Params, &Params::out_width>(atb_width("out_width", "Width of the ATB")),
        parameter<Params, &Params::fifo_size>({.name = "fifo_size",
                                               .unit = Unit::Size,
                                               .min = 2ULL * Beat::widest,
                                               .max = 64 * kibibyte,
                                               .meaning = "Size of the FIFO in which beats are packed",
                                               .why_min = "it must hold a beat of each side"}),
    };
    return entries;
}

RvAtbBridge::RvAtbBridge(const sc_core::sc_module_name& name, const RvAtbBridgeParams& params, ClockDomain& clock)
    : RvControlled(name, clock, riscv::bridge_control),
      in_bytes_(checked(this->name(), params).in_width / 8),
      out_bytes_(params.out_width / 8),
      fifo_(params.fifo_size) {
    file().add(riscv::bridge_impl);
}

Cycle RvAtbBridge::step(Cycle cycle) {
    if (flushing_ || is_closing() || out.has_request()) [[unlikely]] {
        pass_requests();
    }
    if (!keeps_input() && !holds_input_back()) [[unlikely]] {
        discard_beat();
    } else if (in.due() <= cycle && !holds_input_back()) {
        Beats beat = in.offer(cycle, cycle);
        take(beat, cycle, cycle);
    }
    if (is_closing() && input_flushed()) [[unlikely]] {
        close();
    }
    send(cycle, cycle + one_cycle);
    if (flushing_ && input_flushed() && fifo_.empty()) [[unlikely]] {
        flushing_ = false;
        ++flushes_;
        out.acknowledge_flush();
    }
    return next_edge();
}

Cycle RvAtbBridge::advance(Cycle first, Cycle last) {
    if (!is_open() && fifo_.empty()) {
        out.rest_until(Cycle::never(), last);
    }
    if (!keeps_input() || sends_partial_beat()) {
        return next_edge();
    }
    for (bool goes_on = true; goes_on;) {
        if (in.awaits(last)) {
            in.pull(promise());
        }
        Beats beats = in.offer(first, last);
        const bool follows = !beats.empty() && (fifo_.empty() || fifo_.names().back().is_continued_by(beats.names()));
        goes_on = follows && take(beats, first, last);
        send(first, std::min(last + one_cycle, in.next_due()));
        goes_on = goes_on && !out.has_spent_promise();
    }
    out.rest_until(has_beat() ? has_beat_from_ : in.next_due(), last);
    return next_edge();
}

Cycle RvAtbBridge::next_edge() const {
    const Cycle send = has_beat() ? out.next_try(has_beat_from_) : asleep;
    if (in.empty() || holds_input_back()) {
        return send;
    }
    const bool has_room = !keeps_input() || fifo_.size() + in.next_size() <= fifo_.capacity();
    return has_room ? std::min(send, in.due()) : send;
}

Promise RvAtbBridge::promise() const {
    // Then each beat in makes at most one out, but for the few that a change of encoder puts behind.
    const bool keeps_up = in_bytes_ <= out_bytes_ && fifo_.capacity() >= 4 * out_bytes_ && !has_beat();
    return keeps_up ? out.promise_from(in.next_due()).less_a_beat() : Promise{};
}

void RvAtbBridge::pass_requests() {
    if (out.take_sync_request() && is_open()) {
        in.request_sync();
    }
    const bool flush_arrives = out.flush_requested() && !flushing_;
    flushing_ = flushing_ || flush_arrives;
    if (take_flush_due() || (flush_arrives && is_open())) {
        in.request_flush();
    }
}

void RvAtbBridge::discard_beat() {
    if (const Beat* beat = in.front()) {
        lose(beat->names, Loss::PortClosed);
        discarded_bytes_ += beat->size();
        gate_.note(beat->continues, false);
        in.pop();
    }
}

[[gnu::flatten]] bool RvAtbBridge::take(Beats& beats, Cycle first, Cycle last) {
    if (in_bytes_ <= out_bytes_ && !has_beat() && out.keep_prompt(beats, Cycle::never(), last)) {
        PromptTimer timer = out.begin_prompt(beats.count());
        return pack(timer, beats, first);
    }
    return pack(out.begin(last), beats, first);
}

template <class Timer>
bool RvAtbBridge::pack(Timer& timer, Beats& beats, Cycle first) {
    const std::uint32_t sent_before = timer.end();
    const std::uint32_t least = least_beat();
    std::uint32_t level = sendable();
    const std::uint32_t others = fifo_.size() - level;
    const std::uint32_t room = fifo_.capacity() - others;
    Cycle wanted = std::max(first, has_beat_from_);
    std::uint32_t peak = 0;
    std::uint32_t taken_to = beats.begin;
    BeatStamp* beat = beats.stamps.data();
    for (const BeatStamp* const past = beat + beats.count(); beat != past; ++beat) {
        if (!send_before(timer, level, least, wanted, beat->edge) || level + (beat->end - taken_to) > room)
            [[unlikely]] {
            break;
        }
        wanted = level < least ? beat->edge : wanted;
        level += beat->end - std::exchange(taken_to, beat->end);
        peak = std::max(peak, level);
    }
    has_beat_from_ = wanted;
    const std::uint32_t sent = timer.end() - sent_before;
    out.follow(timer);
    beats.keep(beat - beats.stamps.data());
    if (!beats.empty()) {
        peak_bytes_ = std::max(peak_bytes_, peak + others);
        gate_.note(beats.stamps.back().continues != 0, true);
        fifo_.push(beats.data, beats.names());
        in.take(beats);
    }
    finish(sent);
    return !beats.empty();
}

void RvAtbBridge::send(Cycle first, Cycle end) {
    if (has_beat()) {
        std::uint32_t level = sendable();
        send_before(out.begin(std::max(first, end - one_cycle)), level, least_beat(), std::max(first, has_beat_from_),
                    end);
        partial_beats_ += (sendable() - level) % out_bytes_ != 0 ? 1 : 0;
        finish(sendable() - level);
    }
}

template <class Timer>
bool RvAtbBridge::send_before(Timer& timer, std::uint32_t& level, std::uint32_t least, Cycle wanted, Cycle end) {
    while (level >= least && std::max(wanted, timer.free_from()) < end) {
        const Cycle edge = timer.chance(wanted);
        if (edge >= end) [[unlikely]] {
            return edge != Cycle::never();
        }
        const std::uint32_t size = std::min(level, out_bytes_);
        timer.add(edge, size);
        level -= size;
    }
    return true;
}

void RvAtbBridge::finish(std::uint32_t sent) {
    if (sent != 0) {
        out.finish(id_, fifo_.names().front().part(0, sent), fifo_.data());
        fifo_.pop(sent, [](const ByteRange& /*names*/) {});
    }
}

void RvAtbBridge::start() {
    id_ = programmed_id();
    if (id_ == trigger_id) {
        scheduler().forgo_batches();
    }
}

TraceId RvAtbBridge::programmed_id() const {
    return static_cast<TraceId>(riscv::bridge_id.get(file()[riscv::bridge_control]));
}

void RvAtbBridge::deactivate(Loss cause) {
    fifo_.pop(fifo_.size(), [this, cause](const ByteRange& range) { lose(range, cause); });
    gate_.drop_rest();
}

void RvAtbBridge::on_reset(Loss cause) {
    RvControlled::on_reset(cause);
    gate_ = {};
    flushing_ = false;
}

void RvAtbBridge::control_written(bool stays_enabled) {
    if (stays_enabled && programmed_id() != id_) {
        file().report_misuse(MisuseKind::ProgrammedWhileRunning, riscv::bridge_control.offset,
                             "the ID was changed to " + hex_text(raw(programmed_id())) + " while Enable was set");
    }
}

void RvAtbBridge::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"peak_bytes", peak_bytes_, "Highest fill of the FIFO"});
    counters.push_back({"partial_beats", partial_beats_, "Transfers sent that were not full"});
    counters.push_back({"discarded_bytes", discarded_bytes_, "Bytes that arrived while it was disabled"});
    counters.push_back({"flushes", flushes_, "Flushes acknowledged"});
}

void RvAtbBridge::list_held(std::vector<ByteRange>& held) const {
    held.insert(held.end(), fifo_.names().begin(), fifo_.names().end());
}

void RvAtbBridge::list_waits(std::vector<Wait>& waits) const {
    const std::optional<Cause> blocked = fifo_.empty() ? std::nullopt : out.back_pressure();
    add_wait(waits, {this, "send trace"}, blocked);
    if (is_open()) {
        add_wait(waits, in.taking(), blocked);
    }
    if (flushing_) {
        add_wait(waits, out.answering_flush(), blocked);
        add_wait(waits, out.answering_flush(), is_open() ? in.open_flush() : std::nullopt);
    }
    if (is_closing()) {
        add_wait(waits, becoming_empty(), in.open_flush());
    }
}

}  // namespace tracefab
