#include "tracefab/base/bus/axi.hpp"

#include <algorithm>

#include "tracefab/base/time/clock_ratio.hpp"

namespace tracefab {
namespace {

// In the order of AxiChannel.
constexpr std::array<std::string_view, 5> duties_to_take{
    "take a write address", "take write data", "take a write response", "take a read address", "take read data"};
constexpr std::array<std::string_view, 5> duties_to_send{"send a write address", "send write data", "answer a write",
                                                         "send a read address", "answer a read"};

}  // namespace

AxiAssurance& AxiAssurance::none() {
    static AxiAssurance nothing;
    return nothing;
}

void AxiHistory::note_request(AxiChannel channel, const AxiTransfer& request, Time time) {
    constexpr std::size_t remembered = 8;
    const bool is_write = channel == AxiChannel::WriteAddress;
    const std::uint32_t bytes = request.beats * request.beat_size;
    ++(is_write ? unanswered_writes_ : unanswered_reads_);
    if (is_write) {
        written_.transfers += request.beats;
        written_.bytes += bytes;
    }
    recent_.push({.is_write = is_write, .address = request.address, .bytes = bytes, .issued = time});
    // One that was answered on this edge stays, or the order of ticks would show.
    while (recent_.size() > remembered && recent_.front().answered < time) {
        recent_.pop();
    }
    for (AxiTransaction* old = recent_.begin(); recent_.size() > remembered && old != recent_.end(); ++old) {
        if (old->answered < time) {
            std::copy_backward(recent_.begin(), old, old + 1);
            recent_.pop();
        }
    }
}

const AxiTransaction* AxiHistory::oldest_unanswered(AxiChannel reply) const {
    const bool is_write = reply == AxiChannel::WriteResponse;
    const AxiTransaction* each = recent_.end();
    for (unsigned left = is_write ? unanswered_writes_ : unanswered_reads_; left != 0;) {
        left -= (--each)->is_write == is_write ? 1 : 0;
    }
    return each != recent_.end() ? each : nullptr;
}

void AxiHistory::note_answer(AxiChannel channel, AxiResponse response, Time time) {
    if (auto* request = const_cast<AxiTransaction*>(oldest_unanswered(channel))) {
        request->answered = time;
        request->response = response;
        --(request->is_write ? unanswered_writes_ : unanswered_reads_);
    }
}

AxiEnd::AxiEnd(Clocked& owner, const sc_core::sc_object& socket)
    : ClockWatcher(owner.scheduler()),
      owner_(owner),
      socket_(socket),
      sending_{Sending(owner), Sending(owner), Sending(owner), Sending(owner), Sending(owner)} {}

void AxiEnd::meet_other_end(const sc_core::sc_interface* other) {
    other_end_ = other;
    auto* end = dynamic_cast<AxiEnd*>(const_cast<sc_core::sc_interface*>(other));
    own_peer_ = end != nullptr && &end->owner_.scheduler() == &owner_.scheduler() ? end : nullptr;
    relate_clocks();
    if (other != nullptr && (own_peer_ == nullptr || owner_.sway() != Sway::Fabric)) {
        owner_.scheduler().forgo_batches();
    }
}

void AxiEnd::relate_clocks() {
    shares_clock_ = own_peer_ != nullptr && ClockRatio(clock(), own_peer_->clock()).is_one();
}

void AxiEnd::raise_ready(AxiChannel channel, Cycle free) {
    sending_[raw(channel)].free_from = free;
    sending_[raw(channel)].stalls.end_wait(free);
}

void AxiEnd::refuse(AxiChannel channel, bool refusing) {
    transmit({}, {.channel = channel, .ready = true, .refusing = refusing});
}

void AxiEnd::follow_refusal(AxiChannel channel, bool refusing) {
    Refusal& refusal = sending_[raw(channel)].refusal;
    if (refusal.refusing != refusing) {
        if (refusal.met_at != Time::never()) {
            owner_.wake();
        }
        refusal = {.refusing = refusing, .changed = now(), .was_met = refusal.met_at != Time::never()};
    }
}

bool AxiEnd::meets_refusal(AxiChannel channel) {
    Refusal& refusal = sending_[raw(channel)].refusal;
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
    const Stalls& ready = sending_[raw(channel)].stalls;
    return awaiting_peer(other_end_, duties_to_take[raw(channel)],
                         ready.waiting() ? ready.waiting_since() : sending_[raw(channel)].refusal.met_at);
}

ChannelWires<AxiTransfer> AxiEnd::sent_wires(AxiChannel channel) const {
    const Sending& sending = sending_[raw(channel)];
    ChannelWires<AxiTransfer> wires = sending.stalls.idle_wires<AxiTransfer>(sending.free_from);
    if (own_peer_ != nullptr && sending.sent_at == present()) {
        const Slice& slice = own_peer_->slices_[raw(channel)];
        wires = {true, true, &slice.items[(slice.tail + slice_depth - 1) % slice_depth]};
    }
    const Refusal& refusal = sending.refusal;
    if (refusal.changed != Time::never() && refusal.refusing == (refusal.changed < clock().time_of(present()))) {
        wires.valid = wires.valid || refusal.met_at != Time::never() || refusal.was_met;
        wires.ready = wires.transfer != nullptr;
    }
    return wires;
}

Cause AxiEnd::awaiting_transfer(AxiChannel channel, Time since) const {
    return awaiting_peer(other_end_, duties_to_send[raw(channel)], since);
}

[[gnu::flatten]] tlm::tlm_sync_enum AxiEnd::receive(const AxiTransfer& transfer, AxiPhase phase) {
    owner_.settle();
    if (!phase.ready) {
        return take(phase.channel, transfer, owner_.next_cycle(), now()) ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
    }
    if (phase.refusing) {
        follow_refusal(phase.channel, *phase.refusing);
    } else {
        raise_ready(phase.channel, owner_.next_cycle());
    }
    return tlm::TLM_COMPLETED;
}

void AxiInitiator::end_of_elaboration() {
    meet_other_end(peer());
    own_target_ = dynamic_cast<AxiTarget*>(own_peer());
    if (own_target_ != nullptr) {
        assurance_ = own_target_->assurance;
    }
}

std::optional<Cause> AxiInitiator::open_request(AxiChannel channel) const {
    const AxiTransaction* request = history_.oldest_unanswered(channel);
    return request != nullptr ? std::optional(awaiting_transfer(channel, request->issued)) : std::nullopt;
}

ChannelWires<AxiTransfer> AxiInitiator::wires(AxiChannel channel) const {
    if (channel != AxiChannel::WriteResponse && channel != AxiChannel::ReadData) {
        return sent_wires(channel);
    }
    return own_peer() != nullptr ? own_peer()->sent_wires(channel) : ChannelWires<AxiTransfer>{};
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
