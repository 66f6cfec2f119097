#include "tracefab/base/bus/burst_writer.hpp"

#include <cstring>
#include <utility>

namespace tracefab {

void BurstWriter::Burst::stored() {
    if (shadow != nullptr && !names.payloads.empty()) {
        shadow->put_for(sink, destination, names, overwritten);
        names.clear();
    }
}

FrameNames& BurstWriter::start(Address address, std::span<const std::uint8_t> data, Loss overwritten) {
    Burst& burst = bursts_.emplace_back();
    burst.shadow = shadow_;
    burst.sink = owner_.name();
    burst.address = burst.destination = address;
    burst.bytes = unsent_ = static_cast<std::uint32_t>(data.size());
    burst.overwritten = overwritten;
    std::swap(burst.names, spare_names_);
    std::memcpy(&data_[largest_burst - unsent_], data.data(), data.size());
    owes_address_ = true;
    return burst.names;
}

void BurstWriter::send_address() {
    Burst& burst = bursts_.back();
    axi_.send(
        AxiChannel::WriteAddress,
        {.address = burst.address, .beats = burst.bytes / beat_size_, .beat_size = beat_size_, .witness = &burst});
    owes_address_ = false;
}

BurstWriter::Outcome BurstWriter::take_response() {
    Burst& burst = bursts_.front();
    const Outcome outcome{burst.address, burst.bytes,
                          axi_.front(AxiChannel::WriteResponse)->response == AxiResponse::Okay, burst.disowned};
    if (outcome.succeeded) {
        burst.stored();
    } else {
        owner_.lose_all(burst.names.ranges, Loss::BusError);
    }
    spare_names_ = std::move(burst.names);
    spare_names_.clear();
    bursts_.pop_front();
    axi_.pop(AxiChannel::WriteResponse);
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
