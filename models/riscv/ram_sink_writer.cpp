#include "tracefab/riscv/ram_sink_writer.hpp"

#include <cstring>

#include "tracefab/riscv/ram_sink_registers.hpp"

namespace tracefab {

static_assert(riscv::ram_unit_size == frame_size, "a Shadow names memory a frame at a time");

void pop_units(LinkFifo& fifo, std::uint32_t count, FrameNames& names) {
    names.payloads.assign(count / riscv::ram_unit_size, riscv::ram_unit_size);
    names.ranges.clear();
    fifo.pop(count, [&names](const ByteRange& range) { names.ranges.push_back(range); });
}

void RvBurstWriter::Burst::stored() {
    if (shadow != nullptr && !names.payloads.empty()) {
        shadow->put(destination, names, overwritten);
        names.clear();
    }
}

void RvBurstWriter::start(Address address, std::uint32_t bytes, LinkFifo& fifo, Loss overwritten) {
    Burst& burst = bursts_.emplace_back();
    burst.shadow = shadow_;
    burst.address = burst.destination = address;
    burst.bytes = bytes;
    burst.overwritten = overwritten;
    std::memcpy(data_.data(), fifo.data(), bytes);
    pop_units(fifo, bytes, burst.names);
    size_ = bytes;
    sent_ = 0;
    address_unsent_ = true;
}

bool RvBurstWriter::send() {
    const bool sends_address = address_unsent_ && axi_.can_send(AxiChannel::WriteAddress);
    const bool sends_data = sent_ != size_ && axi_.can_send(AxiChannel::WriteData);
    if (sends_address) {
        Burst& burst = bursts_.back();
        axi_.send(AxiChannel::WriteAddress,
                  {.address = burst.address, .beats = size_ / beat_size_, .beat_size = beat_size_, .witness = &burst});
        address_unsent_ = false;
    }
    if (sends_data) {
        AxiTransfer beat{.beat_size = beat_size_, .last = sent_ + beat_size_ == size_};
        std::memcpy(beat.data.data(), &data_[sent_], AxiTransfer::widest);
        sent_ += beat_size_;
        axi_.send(AxiChannel::WriteData, beat);
    }
    return sends_address || sends_data;
}

void RvBurstWriter::disown_all() {
    for (Burst& burst : bursts_) {
        burst.disowned = true;
    }
}

std::optional<Cause> RvBurstWriter::holdup() const {
    if (idle() || !axi_.empty(AxiChannel::WriteResponse)) {
        return std::nullopt;
    }
    const std::optional<Cause> unanswered = axi_.open_request(AxiChannel::WriteResponse);
    return unanswered ? unanswered : axi_.back_pressure(AxiChannel::WriteAddress);
}

void RvBurstWriter::list_held(std::vector<ByteRange>& held) const {
    for (const Burst& burst : bursts_) {
        held.insert(held.end(), burst.names.ranges.begin(), burst.names.ranges.end());
    }
}

}  // namespace tracefab
