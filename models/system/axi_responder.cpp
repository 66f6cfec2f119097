#include "tracefab/system/axi_responder.hpp"

#include <algorithm>

namespace tracefab {

AxiBurst burst_for(const AxiTransfer& address, bool is_write) {
    if (address.beats == 0 || address.beats > AxiTransfer::longest_burst || address.beat_size > AxiTransfer::widest) {
        throw std::logic_error("an AXI burst has 1 to 16 beats of at most 32 bytes");
    }
    return {.is_write = is_write,
            .address = address.address,
            .beats = address.beats,
            .beat_size = address.beat_size,
            .witness = address.witness};
}

void AxiResponder::respond(const AxiBurst& burst, Cycle cycle) {
    if (burst.is_write) {
        if (burst.witness != nullptr && burst.response == AxiResponse::Okay) {
            burst.witness->stored();
        }
        write_replies_.push_back({cycle, burst.response});
    } else {
        read_replies_.push_back({cycle, burst});
    }
}

Cycle AxiResponder::tick(Cycle cycle) {
    take_write();
    if (const AxiTransfer* address = port.front(AxiChannel::ReadAddress)) {
        AxiBurst read = burst_for(*address, false);
        port.pop(AxiChannel::ReadAddress);
        serve_(read);
    }
    send_replies(cycle);

    if (!port.empty(write_ ? AxiChannel::WriteData : AxiChannel::WriteAddress) ||
        !port.empty(AxiChannel::ReadAddress)) {
        return cycle + one_cycle;
    }
    const auto due = [this](const auto& replies, AxiChannel channel) {
        return replies.empty() || port.waiting(channel) ? Clocked::asleep : replies.front().from;
    };
    return std::min(due(write_replies_, AxiChannel::WriteResponse), due(read_replies_, AxiChannel::ReadData));
}

void AxiResponder::list_waits(std::vector<Wait>& waits, Cycle cycle, Time now) const {
    const auto add = [&](const auto& replies, AxiChannel channel) {
        add_wait(waits, port.sending(channel), port.back_pressure(channel));
        if (!replies.empty() && replies.front().from > cycle) {
            waits.push_back(
                {port.sending(channel), Cause::because(Cause::Kind::Delay, "its latency has not passed", now)});
        }
    };
    add(write_replies_, AxiChannel::WriteResponse);
    add(read_replies_, AxiChannel::ReadData);
}

void AxiResponder::take_write() {
    if (const AxiTransfer* address = port.front(AxiChannel::WriteAddress); address != nullptr && !write_) {
        write_ = burst_for(*address, true);
        beats_received_ = 0;
        port.pop(AxiChannel::WriteAddress);
    }
    if (const AxiTransfer* beat = port.front(AxiChannel::WriteData); beat != nullptr && write_) {
        std::copy_n(beat->data.begin(), write_->beat_size,
                    &write_->data[std::size_t{beats_received_++} * write_->beat_size]);
        port.pop(AxiChannel::WriteData);
        if (beats_received_ == write_->beats) {
            serve_(*write_);
            write_.reset();
        }
    }
}

void AxiResponder::send_replies(Cycle cycle) {
    if (!write_replies_.empty() && write_replies_.front().from <= cycle && port.can_send(AxiChannel::WriteResponse)) {
        port.send(AxiChannel::WriteResponse, {.response = write_replies_.front().response});
        write_replies_.pop_front();
    }
    if (!read_replies_.empty() && read_replies_.front().from <= cycle && port.can_send(AxiChannel::ReadData)) {
        const AxiBurst& burst = read_replies_.front().burst;
        AxiTransfer beat{
            .beat_size = burst.beat_size, .last = beats_sent_ + 1 == burst.beats, .response = burst.response};
        std::copy_n(&burst.data[std::size_t{beats_sent_++} * burst.beat_size], burst.beat_size, beat.data.begin());
        port.send(AxiChannel::ReadData, beat);
        if (beat.last) {
            beats_sent_ = 0;
            read_replies_.pop_front();
        }
    }
}

}  // namespace tracefab
