#include "tracefab/riscv/atb_bridge.hpp"

#include <algorithm>
#include <cstring>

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
      out_bytes_(checked(this->name(), params).out_width / 8),
      fifo_(params.fifo_size) {
    file().add(riscv::bridge_impl);
}

[[gnu::flatten]] Cycle RvAtbBridge::tick(Cycle cycle) {
    if (flushing_ || is_closing() || out.has_request()) [[unlikely]] {
        return tick_with_requests(cycle);
    }
    const bool took = take_beat();
    const bool sent = send_beat();
    return (took || sent) && (!in.empty() || has_beat()) ? cycle + one_cycle : asleep;
}

Cycle RvAtbBridge::tick_with_requests(Cycle cycle) {
    pass_requests();
    // Later trace waits while a flush empties the FIFO, so that the flush has an end.
    bool moved = !(is_open() && input_flushed()) && take_beat();
    if (is_closing() && input_flushed()) {
        close();
        moved = true;
    }
    moved = send_beat() || moved;
    if (flushing_ && input_flushed() && fifo_.empty()) {
        flushing_ = false;
        ++flushes_;
        out.acknowledge_flush();
        moved = true;
    }
    return moved ? cycle + one_cycle : asleep;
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

bool RvAtbBridge::take_beat() {
    const Beat* beat = in.front();
    if (beat == nullptr) {
        return false;
    }
    const bool keeps = is_open() && !gate_.drops_rest();
    if (!keeps) [[unlikely]] {
        lose(beat->names, Loss::PortClosed);
        discarded_bytes_ += beat->size();
    } else if (fifo_.has_room_for(*beat)) {
        fifo_.push(*beat);
        peak_bytes_ = std::max(peak_bytes_, fifo_.size());
    } else {
        return false;
    }
    gate_.note(*beat, keeps);
    in.pop();
    return true;
}

bool RvAtbBridge::send_beat() {
    if (!has_beat() || !out.can_send()) {
        return false;
    }
    Beat beat{.id = id_};
    std::memcpy(beat.data.data(), fifo_.data(), Beat::widest);
    fifo_.pop(std::min(out_bytes_, fifo_.names().front().size),
              [&beat](const ByteRange& range) { beat.names = range; });
    if (beat.size() != out_bytes_) {
        ++partial_beats_;
    }
    out.send(beat);
    return true;
}

TraceId RvAtbBridge::programmed_id() const {
    return static_cast<TraceId>(riscv::bridge_id.get(file()[riscv::bridge_control]));
}

void RvAtbBridge::reset() {
    fifo_.pop(fifo_.size(), [this](const ByteRange& range) { lose(range, Loss::DisabledEarly); });
    gate_.drop_rest();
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
