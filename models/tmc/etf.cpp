#include "tracefab/tmc/etf.hpp"

#include <algorithm>

namespace tracefab {

Etf::Etf(const sc_core::sc_module_name& name, const EtfParams& params, ClockDomain& clock)
    : Etb(name, params, tmc::Configuration::Etf, clock), beat_size_(params.width / 8) {}

void Etf::list_held(std::vector<ByteRange>& held) const {
    Etb::list_held(held);
    visit_part(outgoing_names_.ranges, sent_, frame_size, [&held](const ByteRange& range) { held.push_back(range); });
}

Address Etf::begin_capture() {
    deformatter_ = {};
    return Etb::begin_capture();
}

void Etf::abandon_capture() {
    visit_part(outgoing_names_.ranges, sent_, frame_size,
               [this](const ByteRange& range) { lose(range, Loss::DisabledEarly); });
    sent_ = outgoing_.count;
    outgoing_names_.clear();
    Etb::abandon_capture();
}

void Etf::drain() {
    deformatter_ = {};
    enter_draining();
}

bool Etf::forwards() const {
    const bool is_fifo = mode() == tmc::Mode::HardwareFifo && (state() == State::Running || state() == State::Stopping);
    return is_fifo || state() == State::Draining;
}

void Etf::move_out() {
    follow_downstream();
    if (sent_ == outgoing_.count && has_data()) {
        load_frame();
    }
    if (sent_ < outgoing_.count && out.can_send()) {
        out.send(next_beat());
    }
    if (flush_left_ && (!has_data() || (*flush_left_ == 0 && sent_ == outgoing_.count))) {
        flush_left_.reset();
        flush_seen_ = false;
        out.acknowledge_flush();
    }
}

bool Etf::can_move_out() const {
    return has_data() ? !out.waiting() || sent_ == outgoing_.count : flush_left_.has_value();
}

void Etf::follow_downstream() {
    const bool is_fifo = forwards() && state() != State::Draining;
    if (out.take_sync_request() && is_fifo) {
        in.request_sync();
    }
    if (out.flush_requested() && !flush_seen_) {
        flush_seen_ = true;
        if (is_fifo) {
            request_downstream_flush();
        } else {
            flush_left_ = 0;
        }
    }
}

void Etf::load_frame() {
    outgoing_ = deformatter_.unpack(frame_at(read_pointer()));
    outgoing_names_.clear();
    if (shadow() != nullptr) {
        shadow()->take(read_pointer(), 1, outgoing_names_);
    }
    release(frame_size);
    if (flush_left_) {
        *flush_left_ -= std::min<std::uint64_t>(*flush_left_, frame_size);
    }
    // After a wrap, the bytes before the first ID cannot be sent. With no output bound, none can.
    const auto has_id = [](const UnpackedFrame::Byte& byte) { return byte.id.has_value(); };
    sent_ = out.connected() ? std::find_if(outgoing_.begin(), outgoing_.end(), has_id) - outgoing_.begin()
                            : outgoing_.count;
    const Loss cause = out.connected() ? Loss::Wrap : Loss::PortClosed;
    visit_part(outgoing_names_.ranges, 0, sent_, [&](const ByteRange& range) { lose(range, cause); });
}

Beat Etf::next_beat() {
    Beat beat{.id = *outgoing_.bytes[sent_].id};
    std::uint32_t most = beat.id == trigger_id ? 1 : beat_size_;
    visit_part(outgoing_names_.ranges, sent_, most, [&](const ByteRange& range) {
        if (beat.size() == 0) {
            beat.names = range;
            most = range.size;
        }
    });
    std::uint32_t size = 0;
    for (; size < most && sent_ < outgoing_.count && outgoing_.bytes[sent_].id == beat.id; ++size) {
        beat.data[size] = outgoing_.bytes[sent_++].value;
    }
    beat.names.size = size;
    return beat;
}

}  // namespace tracefab
