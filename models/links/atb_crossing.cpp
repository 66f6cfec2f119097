#include "tracefab/links/atb_crossing.hpp"

#include <algorithm>

namespace tracefab {

AtbCrossing::AtbCrossing(AtbInput& in, Clocked& input_side, AtbOutput& out, Clocked& output_side, unsigned depth,
                         Cycle delay)
    : in_(in),
      out_(out),
      fifo_(input_side, output_side, depth, delay),
      sync_request_(input_side, delay),
      flush_request_(input_side, delay),
      flush_done_(output_side, delay) {}

Cycle AtbCrossing::tick_input(Cycle cycle) {
    if (sync_request_.take(cycle)) {
        in_.request_sync();
    }
    if (flush_request_.take(cycle)) {
        input_flushing_ = true;
        in_.request_flush();
    }
    if (const Beat* beat = in_.front(); beat != nullptr && fifo_.room_from() <= cycle) {
        fifo_.push(*beat);
        in_.pop();
        ++beats_taken_;
    }
    if (input_flushing_ && in_.flushed()) {
        input_flushing_ = false;
        beats_to_flush_ = beats_taken_;
        flush_done_.fire();
    }
    return least_of(in_.empty() ? Clocked::asleep : fifo_.room_from(), sync_request_.due(), flush_request_.due());
}

Cycle AtbCrossing::tick_output(Cycle cycle) {
    if (out_.take_sync_request()) {
        sync_request_.fire();
    }
    if (out_.flush_requested() && !output_flushing_) {
        output_flushing_ = true;
        flush_request_.fire();
    }
    if (fifo_.item_from() <= cycle && out_.can_send()) {
        out_.send(fifo_.front());
        fifo_.pop();
        ++beats_sent_;
    }
    draining_ = flush_done_.take(cycle) || draining_;
    if (draining_ && beats_sent_ >= beats_to_flush_) {
        draining_ = false;
        output_flushing_ = false;
        out_.acknowledge_flush();
    }
    return std::min(out_.waiting() ? Clocked::asleep : fifo_.item_from(), flush_done_.due());
}

void AtbCrossing::list_held(std::vector<ByteRange>& held) const {
    for (std::size_t index = 0; index < fifo_.size(); ++index) {
        held.push_back(fifo_[index].names);
    }
}

std::vector<ByteRange> AtbCrossing::reset() {
    std::vector<ByteRange> held;
    list_held(held);
    fifo_.reset();
    for (CrossingPulse* pulse : {&sync_request_, &flush_request_, &flush_done_}) {
        pulse->reset();
    }
    input_flushing_ = output_flushing_ = draining_ = false;
    beats_taken_ = beats_sent_ = beats_to_flush_ = 0;
    return held;
}

}  // namespace tracefab
