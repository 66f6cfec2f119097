#include "tracefab/base/bus/axi.hpp"

#include <algorithm>

namespace tracefab {
namespace {

// In the order of AxiChannel.
constexpr std::array<std::string_view, 5> duties_to_take{
    "take a write address", "take write data", "take a write response", "take a read address", "take read data"};
constexpr std::array<std::string_view, 5> duties_to_send{"send a write address", "send write data", "answer a write",
                                                         "send a read address", "answer a read"};

template <class Transactions>
auto oldest_unanswered(Transactions& transactions, AxiChannel reply) {
    return std::find_if(transactions.begin(), transactions.end(), [reply](const AxiTransaction& transaction) {
        return transaction.answered == Time::never() && transaction.is_write == (reply == AxiChannel::WriteResponse);
    });
}

}  // namespace

AxiEnd::AxiEnd(Clocked& owner, const sc_core::sc_object& socket)
    : owner_(owner),
      socket_(socket),
      ready_{ReadyLine(owner), ReadyLine(owner), ReadyLine(owner), ReadyLine(owner), ReadyLine(owner)} {}

void AxiEnd::refuse(AxiChannel channel, bool refusing) {
    transmit({}, {.channel = channel, .ready = true, .refusing = refusing});
}

void AxiEnd::follow_refusal(AxiChannel channel, bool refusing) {
    Refusal& refusal = refusals_[raw(channel)];
    if (refusal.refusing != refusing) {
        if (refusal.met_at != Time::never()) {
            owner_.wake();
        }
        refusal = {.refusing = refusing, .changed = now(), .was_met = refusal.met_at != Time::never()};
    }
}

bool AxiEnd::meets_refusal(AxiChannel channel) {
    Refusal& refusal = refusals_[raw(channel)];
    // A change on this very edge does not show yet.
    const bool refused = refusal.refusing == (refusal.changed < now());
    if (refused && refusal.refusing) {
        refusal.met_at = std::min(refusal.met_at, now());
    } else if (refused) {
        refusal.was_met = true;
        owner_.wake();
    }
    return refused;
}

Duty AxiEnd::taking(AxiChannel channel) const {
    return {&socket_, duties_to_take[raw(channel)]};
}

Duty AxiEnd::sending(AxiChannel channel) const {
    return {&socket_, duties_to_send[raw(channel)]};
}

std::optional<Cause> AxiEnd::back_pressure(AxiChannel channel) const {
    if (!waiting(channel)) {
        return std::nullopt;
    }
    const ReadyLine& ready = ready_[raw(channel)];
    return awaiting_peer(other_end(), duties_to_take[raw(channel)],
                         ready.waiting() ? ready.waiting_since() : refusals_[raw(channel)].met_at);
}

ChannelWires<AxiTransfer> AxiEnd::sent_wires(AxiChannel channel) const {
    const auto* receiver = dynamic_cast<const AxiEnd*>(other_end());
    const ReadyLine& line = ready_[raw(channel)];
    ChannelWires<AxiTransfer> wires = line.wires(receiver != nullptr ? &receiver->slices_[raw(channel)] : nullptr);
    const Refusal& refusal = refusals_[raw(channel)];
    if (refusal.changed != Time::never() && refusal.refusing == (refusal.changed < line.last_edge())) {
        wires.valid = wires.valid || refusal.met_at != Time::never() || refusal.was_met;
        wires.ready = wires.transfer != nullptr;
    }
    return wires;
}

Cause AxiEnd::awaiting_transfer(AxiChannel channel, Time since) const {
    return awaiting_peer(other_end(), duties_to_send[raw(channel)], since);
}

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
    if (phase.refusing) {
        follow_refusal(phase.channel, *phase.refusing);
    } else {
        ready_[raw(phase.channel)].raise();
    }
    return tlm::TLM_COMPLETED;
}

tlm::tlm_sync_enum AxiInitiator::transmit(const AxiTransfer& transfer, AxiPhase phase) {
    constexpr std::size_t remembered = 8;
    if (phase.channel != AxiChannel::WriteData && !phase.ready) {
        if (phase.channel == AxiChannel::WriteAddress) {
            written_beats_ += transfer.beats;
            written_bytes_ += std::uint64_t{transfer.beats} * transfer.beat_size;
        }
        recent_.push_back({.is_write = phase.channel == AxiChannel::WriteAddress,
                           .address = transfer.address,
                           .bytes = transfer.beats * transfer.beat_size,
                           .issued = now()});
        // One that was answered on this edge stays, or the order of ticks would show.
        for (auto old = recent_.begin(); recent_.size() > remembered && old != recent_.end();) {
            old = old->answered < now() ? recent_.erase(old) : old + 1;
        }
    }
    return forward(transfer, phase);
}

tlm::tlm_sync_enum AxiInitiator::nb_transport_bw(AxiTransfer& transfer, AxiPhase& phase, sc_core::sc_time& /*delay*/) {
    const tlm::tlm_sync_enum answer = receive(transfer, phase);
    if (!phase.ready && transfer.last) {
        if (const auto request = oldest_unanswered(recent_, phase.channel); request != recent_.end()) {
            request->answered = now();
            request->response = transfer.response;
        }
    }
    return answer;
}

std::optional<Cause> AxiInitiator::open_request(AxiChannel channel) const {
    const auto request = oldest_unanswered(recent_, channel);
    return request != recent_.end() ? std::optional(awaiting_transfer(channel, request->issued)) : std::nullopt;
}

ChannelWires<AxiTransfer> AxiInitiator::wires(AxiChannel channel) const {
    if (channel != AxiChannel::WriteResponse && channel != AxiChannel::ReadData) {
        return sent_wires(channel);
    }
    const auto* target = dynamic_cast<const AxiEnd*>(peer());
    return target != nullptr ? target->sent_wires(channel) : ChannelWires<AxiTransfer>{};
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
