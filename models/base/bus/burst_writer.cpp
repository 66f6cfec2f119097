#include "tracefab/base/bus/burst_writer.hpp"

#include "tracefab/formats/frame.hpp"

#include <algorithm>
#include <cstring>

namespace tracefab {

void BurstWriter::Burst::stored() {
    if (shadow != nullptr && !names.payloads.empty()) {
        (shadow->*(has_frames ? &Shadow::put_for : &Shadow::put_bytes_for))(sink, destination, names, overwritten);
        names.clear();
    }
}

FrameNames& BurstWriter::start(Address address, std::span<const std::uint8_t> data, Loss overwritten) {
    newest_ = after(newest_);
    ++outstanding_;
    Burst& burst = bursts_[newest_];
    burst.disowned = false;
    burst.shadow = shadow_;
    burst.sink = owner_.name();
    burst.address = burst.destination = address;
    burst.bytes = unsent_ = static_cast<std::uint32_t>(data.size());
    burst.overwritten = overwritten;
    std::memcpy(burst.data.data(), data.data(), data.size());
    owes_address_ = true;
    return burst.names;
}

FrameNames& BurstWriter::start_bytes(Address address, std::span<const std::uint8_t> data, std::uint32_t beat_size,
                                     Loss overwritten) {
    beat_size_ = beat_size;
    FrameNames& names = start(address, data, overwritten);
    bursts_[newest_].has_frames = false;
    names.payloads.assign(divide_up(data.size(), frame_size),
                          static_cast<std::uint8_t>(std::min<std::size_t>(data.size(), frame_size)));
    return names;
}

BurstWriter::Offer BurstWriter::send(Cycle edge, Cycle last) {
    const bool sends_address = owes_address_ && axi_.can_send(AxiChannel::WriteAddress, edge);
    const bool sends_data = unsent_ != 0 && axi_.can_send(AxiChannel::WriteData, edge);
    const Offer offer{owes_address_ != sends_address || (unsent_ != 0) != sends_data};
    Burst& burst = bursts_[newest_];
    if (sends_address) {
        axi_.send(
            AxiChannel::WriteAddress,
            {.address = burst.address, .beats = burst.bytes / beat_size_, .beat_size = beat_size_, .witness = &burst},
            edge);
        owes_address_ = false;
        free_from_ = edge + one_cycle;
    }
    if (sends_data) {
        AxiTransfer beat{.beat_size = beat_size_};
        const std::uint8_t* const data = &burst.data[burst.bytes - unsent_];
        if (last > edge && !owes_address_) {
            beat.run = data;
            beat.beats =
                static_cast<std::uint32_t>(std::min<std::uint64_t>(unsent_ / beat_size_, (last - edge).count() + 1));
        } else {
            std::memcpy(beat.data.data(), data, AxiTransfer::widest);
        }
        unsent_ -= beat.beats * beat_size_;
        beat.last = unsent_ == 0;
        axi_.send(AxiChannel::WriteData, beat, edge);
        free_from_ = edge + Cycle{beat.beats};
    }
    return offer;
}

bool BurstWriter::send_rest(Cycle first, Cycle last, bool may_ask) {
    const Cycle edge = std::max(first, free_from_);
    if (!is_sending() || edge > last) {
        return true;
    }
    if (may_ask) {
        axi_.target().answer_through(edge);
    }
    if (!axi_.target().takes_run(edge, beat_size_)) {
        return false;
    }
    return !send(edge, last).any_waits;
}

BurstWriter::Outcome BurstWriter::take_response(Cycle edge) {
    Burst& burst = bursts_[oldest_];
    const Outcome outcome{burst.address, burst.bytes,
                          axi_.oldest(AxiChannel::WriteResponse).response == AxiResponse::Okay, burst.disowned};
    if (outcome.succeeded) {
        burst.stored();
    } else {
        owner_.lose_all(burst.names.ranges, Loss::BusError);
    }
    burst.names.clear();
    oldest_ = after(oldest_);
    --outstanding_;
    axi_.pop(AxiChannel::WriteResponse, edge);
    return outcome;
}

void BurstWriter::disown_all() {
    for (Burst& burst : bursts_) {
        burst.disowned = true;
    }
}

void BurstWriter::list_held(std::vector<ByteRange>& held) const {
    for (const Burst& burst : bursts_) {
        held.insert(held.end(), burst.names.ranges.begin(), burst.names.ranges.end());
    }
}

}  // namespace tracefab
