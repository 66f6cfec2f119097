#include "tracefab/base/bus/atb.hpp"

#include <algorithm>
#include <utility>

namespace tracefab {
namespace {

constexpr std::string_view take_trace = "take trace";
constexpr std::string_view answer_flush = "answer a flush";

}  // namespace

Beat Beat::part(std::uint32_t from, std::uint32_t count) const {
    Beat piece{.names = names.part(from, count), .id = id};
    std::copy_n(data.begin() + from, count, piece.data.begin());
    return piece;
}

void AtbOutput::end_of_elaboration() {
    auto* peer = connected() ? dynamic_cast<AtbInput*>(get_interface()) : nullptr;
    known_peer_ = peer != nullptr && &peer->scheduler_ == &scheduler_ ? peer : nullptr;
}

tlm::tlm_sync_enum AtbOutput::send_through_socket(const Beat& beat) {
    return forward(beat, AtbPhase::Transfer);
}

void AtbOutput::acknowledge_flush() {
    flush_requested_at_ = Time::never();
    Beat none;
    forward(none, AtbPhase::FlushDone);
}

Duty AtbOutput::answering_flush() const {
    return {this, answer_flush};
}

std::optional<Cause> AtbOutput::back_pressure() const {
    return waiting() ? std::optional(awaiting_peer(peer(), take_trace, ready_.waiting_since())) : std::nullopt;
}

ChannelWires<Beat> AtbOutput::wires() const {
    return ready_.wires(known_peer_ != nullptr ? &known_peer_->slice_ : nullptr);
}

void AtbOutput::list_counters(std::vector<Counter>& counters) const {
    const std::string port = basename();
    counters.push_back({port + "_beats", beats_, "Transfers sent"});
    counters.push_back({port + "_bytes", bytes_, "Bytes sent"});
    counters.push_back({port + "_stall_cycles", ready_.stall_cycles().count(), "Cycles with valid high and ready low"});
}

tlm::tlm_sync_enum AtbOutput::nb_transport_bw(Beat& /*beat*/, AtbPhase& phase, sc_core::sc_time& /*delay*/) {
    owner_.settle();
    if (phase == AtbPhase::Ready) {
        ready_.raise();
        return tlm::TLM_COMPLETED;
    }
    if (phase == AtbPhase::FlushRequest) {
        flush_requested_at_ = owner_.now();
    } else {
        sync_request_.fire(owner_.now());
    }
    owner_.wake();
    return tlm::TLM_COMPLETED;
}

void AtbInput::request_flush() {
    if (acknowledged_at_ == Time::never()) {
        request_again_ = true;
    } else if (connected()) {
        requested_at_ = owner_.now();
        acknowledged_at_ = Time::never();
        signal(AtbPhase::FlushRequest);
    }
}

Duty AtbInput::taking() const {
    return {this, take_trace};
}

std::optional<Cause> AtbInput::open_flush() const {
    const bool is_open = acknowledged_at_ == Time::never();
    return is_open ? std::optional(awaiting_peer(peer(), answer_flush, requested_at_)) : std::nullopt;
}

void AtbInput::list_held(std::vector<ByteRange>& held) const {
    for (unsigned index = 0; index < slice_.size(); ++index) {
        held.push_back(slice_[index].names);
    }
}

tlm::tlm_sync_enum AtbInput::nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& /*delay*/) {
    owner_.settle();
    if (phase == AtbPhase::Transfer) {
        return take(beat);
    }
    take_acknowledgement();
    return tlm::TLM_COMPLETED;
}

[[gnu::noinline]] void AtbInput::take_acknowledgement() {
    if (std::exchange(request_again_, false)) {
        signal(AtbPhase::FlushRequest);
    } else {
        acknowledged_at_ = owner_.now();
        beats_before_ack_ = slice_.size();
        owner_.wake();
    }
}

void AtbInput::signal(AtbPhase phase) {
    if (connected()) {
        backward(no_beat_, phase);
    }
}

}  // namespace tracefab
