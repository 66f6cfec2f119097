#include "tracefab/base/axi.hpp"

#include <algorithm>

namespace tracefab {

AxiEnd::AxiEnd(Clocked& owner)
    : owner_(owner), ready_{ReadyLine(owner), ReadyLine(owner), ReadyLine(owner), ReadyLine(owner), ReadyLine(owner)} {}

void AxiEnd::pop(AxiChannel channel) {
    if (slices_[raw(channel)].pop()) {
        AxiTransfer none;
        transmit(none, {.channel = channel, .ready = true});
    }
}

[[gnu::flatten]] tlm::tlm_sync_enum AxiEnd::receive(const AxiTransfer& transfer, AxiPhase phase) {
    owner_.settle();
    if (!phase.ready) {
        return slices_[raw(phase.channel)].push(transfer, owner_);
    }
    ready_[raw(phase.channel)].raise();
    return tlm::TLM_COMPLETED;
}

bool AxiInitiator::peek(Address address, std::span<std::uint8_t> bytes) const {
    AxiTransfer transfer{.address = address, .beat_size = static_cast<std::uint32_t>(bytes.size())};
    // A const port gives only a const interface, but a debug read changes nothing.
    const bool answered = const_cast<AxiInitiator&>(*this)->transport_dbg(transfer) == bytes.size();
    std::copy_n(transfer.data.begin(), bytes.size(), bytes.begin());
    return answered;
}

unsigned AxiTarget::transport_dbg(AxiTransfer& transfer) {
    return peek_(transfer.address, std::span(transfer.data).first(transfer.beat_size)) ? transfer.beat_size : 0;
}

}  // namespace tracefab
