#include "tracefab/system/axi_responder.hpp"

#include <algorithm>

namespace tracefab {

void AxiBurst::begin(const AxiTransfer& request, bool writes) {
    if (request.beats == 0 || request.beats > AxiTransfer::longest_burst || request.beat_size > AxiTransfer::widest) {
        throw std::logic_error("an AXI burst has 1 to 16 beats of at most 32 bytes");
    }
    is_write = writes;
    address = request.address;
    beats = request.beats;
    beat_size = request.beat_size;
    response = AxiResponse::Okay;
    witness = request.witness;
}

void AxiResponder::respond(const AxiBurst& burst, Cycle cycle) {
    if (burst.is_write) {
        if (burst.witness != nullptr && burst.response == AxiResponse::Okay) {
            burst.witness->stored();
        }
        write_replies_.push({cycle, burst.response});
    } else {
        read_replies_.push_back({cycle, burst});
    }
}

Cycle AxiResponder::tick(Cycle cycle) {
    write(cycle, cycle);
    if (const AxiTransfer* address = port.front(AxiChannel::ReadAddress)) {
        AxiBurst read;
        read.begin(*address, false);
        port.pop(AxiChannel::ReadAddress);
        serve_(read, cycle);
    }
    if (!read_replies_.empty() && read_replies_.front().from <= cycle && port.can_send(AxiChannel::ReadData)) {
        send_read_reply();
    }
    return next_edge();
}

Cycle AxiResponder::next_edge() const {
    const auto due = [this](const auto& replies, AxiChannel channel) {
        return replies.empty() || port.waiting(channel) ? Clocked::asleep : replies.front().from;
    };
    return least_of(port.due(is_writing_ ? AxiChannel::WriteData : AxiChannel::WriteAddress),
                    port.due(AxiChannel::ReadAddress), due(write_replies_, AxiChannel::WriteResponse),
                    due(read_replies_, AxiChannel::ReadData));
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

void AxiResponder::write(Cycle first, Cycle last) {
    take_writes(first, last);
    for (; !write_replies_.empty(); write_replies_.pop()) {
        const Cycle edge = greatest_of(first, answers_from_, write_replies_.front().from);
        if (edge > last || !port.can_send(AxiChannel::WriteResponse, edge)) {
            break;
        }
        port.send(AxiChannel::WriteResponse, {.response = write_replies_.front().response}, edge);
        answers_from_ = edge + one_cycle;
    }
}

void AxiResponder::take_writes(Cycle first, Cycle last) {
    while (true) {
        const AxiChannel channel = is_writing_ ? AxiChannel::WriteData : AxiChannel::WriteAddress;
        const Cycle edge = greatest_of(first, takes_from_, port.due(channel));
        if (edge > last) {
            return;
        }
        const AxiTransfer& transfer = port.oldest(channel);
        if (is_writing_) {
            const std::size_t beats = transfer.data_beats();
            std::copy_n(transfer.bytes(), beats * write_.beat_size, &write_.data[beats_received_ * write_.beat_size]);
            beats_received_ += beats;
        } else {
            write_.begin(transfer, true);
            beats_received_ = 0;
        }
        port.pop(channel, edge);
        // The first beat can be taken with its address.
        takes_from_ = is_writing_ ? edge + one_cycle : edge;
        is_writing_ = beats_received_ != write_.beats;
        if (!is_writing_) {
            serve_(write_, edge);
        }
    }
}

void AxiResponder::send_read_reply() {
    const AxiBurst& burst = read_replies_.front().burst;
    AxiTransfer beat{.beat_size = burst.beat_size, .last = beats_sent_ + 1 == burst.beats, .response = burst.response};
    std::copy_n(&burst.data[std::size_t{beats_sent_++} * burst.beat_size], burst.beat_size, beat.data.begin());
    port.send(AxiChannel::ReadData, beat);
    if (beat.last) {
        beats_sent_ = 0;
        read_replies_.pop_front();
    }
}

}  // namespace tracefab
