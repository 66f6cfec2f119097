#include "tracefab/base/bus/atb.hpp"

#include <algorithm>
#include <cstring>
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
    batched_owner_ = dynamic_cast<Batched*>(&owner_);
    if (batched_owner_ != nullptr) {
        batched_owner_->outputs_.push_back(this);
    }
    auto* peer = connected() ? dynamic_cast<AtbInput*>(get_interface()) : nullptr;
    if (peer != nullptr && &peer->owner_.scheduler() == &scheduler_) {
        receiver_ = peer;
        peer->sender_ = this;
        queue_ = &peer->queue_;
        batched_receiver_ = dynamic_cast<Batched*>(&peer->owner_);
        relate_clocks();
    }
    if (connected() && (receiver_ == nullptr || owner_.sway() != Sway::Fabric)) {
        owner_.scheduler().forgo_batches();
    }
}

void AtbOutput::relate_clocks() {
    timer_.to_receiver_ = {clock(), receiver_->owner_.clock()};
    backpressure_.to_sender = {receiver_->owner_.clock(), clock()};
    is_same_clock_ = timer_.to_receiver_.is_one();
}

void AtbOutput::after_clock_change() {
    if (receiver_ == nullptr) {
        return;
    }
    relate_clocks();
    // What it has said of its next beat was in the receiver's edges.
    receiver_->rouse();
    if (clock().is_stopped()) {
        receiver_->expect_nothing_before(Cycle::never());
    }
    owner_.wake();
}

void AtbOutput::reset() {
    backpressure_.stalls.end_wait(owner_.next_cycle());
    sync_request_ = {};
    if (receiver_ != nullptr) {
        receiver_->rouse();
    }
    owner_.wake();
}

bool AtbOutput::can_send() {
    const Cycle cycle = clock().cycle();
    return BeatTimer::wait(backpressure_, cycle, timer_.taken_before_) == cycle;
}

void AtbOutput::send(const Beat& beat) {
    ++beats_;
    bytes_ += beat.size();
    scheduler_.note_transfer();
    if (receiver_ == nullptr) {
        send_through_socket(beat);
        return;
    }
    if (queue_->size() >= slice_depth) {
        refuse_transfer();
    }
    const Cycle cycle = clock().cycle();
    begin(cycle).seen_ = timer_.to_receiver_(cycle);
    timer_.add(cycle, beat.size(), beat.continues ? 1 : 0);
    push_bytes(queue_->bytes(), beat.data.data(), beat.size());
    if (is_watched_) {
        last_beat_ = beat;
        last_beat_at_ = cycle;
    }
    receiver_->add_run(timer_.next_, beat.id, beat.names);
}

void AtbOutput::note_last_beat(std::size_t count, TraceId id, const ByteRange& names) {
    const BeatStamp* const last = timer_.next_ - 1;
    const std::uint32_t size = count > 1 ? last->end - last[-1].end : names.size;
    std::memcpy(last_beat_.data.data(), queue_->bytes().end() - size, Beat::widest);
    last_beat_.names = names.part(names.size - size, size);
    last_beat_.id = id;
    last_beat_.continues = last->continues != 0;
    last_beat_at_ = timer_.last_;
    if (receiver_ == nullptr) {
        unheard_.rewind();
        send_through_socket(last_beat_);
    }
}

[[gnu::noinline]] void AtbOutput::send_through_socket(const Beat& beat) {
    timer_.taken_before_ = forward(beat, AtbPhase::Transfer) == tlm::TLM_COMPLETED ? Cycle{} : Cycle::never();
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
    return waiting() ? std::optional(awaiting_peer(peer(), take_trace, backpressure_.stalls.waiting_since()))
                     : std::nullopt;
}

ChannelWires<Beat> AtbOutput::wires() const {
    if (receiver_ != nullptr && last_beat_at_ == clock().cycle()) {
        return {true, true, &last_beat_};
    }
    return backpressure_.stalls.idle_wires<Beat>(backpressure_.after(timer_.taken_before_));
}

void AtbOutput::list_counters(std::vector<Counter>& counters) const {
    const std::string port = basename();
    counters.push_back({port + "_beats", beats_, "Transfers sent"});
    counters.push_back({port + "_bytes", bytes_, "Bytes sent"});
    counters.push_back({port + "_stall_cycles", traffic().stalls.count(), "Cycles with valid high and ready low"});
}

tlm::tlm_sync_enum AtbOutput::nb_transport_bw(Beat& /*beat*/, AtbPhase& phase, sc_core::sc_time& /*delay*/) {
    owner_.settle();
    if (phase == AtbPhase::Ready) {
        note_takes(clock().cycle(), std::nullopt);
        return tlm::TLM_COMPLETED;
    }
    if (phase == AtbPhase::FlushRequest) {
        flush_requested_at_ = owner_.now();
    } else {
        sync_request_.fire(owner_.now());
    }
    owner_.stir();
    owner_.wake();
    return tlm::TLM_COMPLETED;
}

void AtbInput::end_of_elaboration() {
    batched_owner_ = dynamic_cast<Batched*>(&owner_);
    if (!connected()) {
        expect_nothing_before(Cycle::never());
    }
}

void AtbInput::start_of_simulation() {
    if (connected() && (sender_ == nullptr || owner_.sway() != Sway::Fabric)) {
        owner_.scheduler().forgo_batches();
    }
}

const Beat* AtbInput::front() const {
    if (empty() || queue_.due() > owner_.clock().cycle()) {
        return nullptr;
    }
    Beats oldest;
    queue_.show(oldest);
    oldest.keep(1);
    std::memcpy(front_.data.data(), oldest.data, Beat::widest);
    front_.names = oldest.names();
    front_.id = oldest.id;
    front_.continues = oldest.stamps.front().continues != 0;
    return &front_;
}

void AtbInput::pop() {
    Beats oldest;
    queue_.show(oldest);
    oldest.keep(1);
    queue_.due() = owner_.clock().cycle();
    take(oldest);
}

void AtbInput::rouse() {
    quiet_until_ = {};
    next_due_ = empty() ? last_taken_ + one_cycle : next_due_;
    marks_->live |= bit_;
    if (batched_owner_ != nullptr) {
        batched_owner_->rouse();
    }
}

void AtbInput::request_flush() {
    if (acknowledged_at_ == Time::never()) {
        request_again_ = true;
    } else if (connected()) {
        requested_at_ = owner_.now();
        acknowledged_at_ = Time::never();
        unrest_.hold(true);
        signal(AtbPhase::FlushRequest);
    }
}

std::vector<ByteRange> AtbInput::reset() {
    std::vector<ByteRange> held;
    list_held(held);
    while (!empty()) {
        pop();
    }
    request_again_ = false;
    return held;
}

bool AtbInput::holds_up_sender() const {
    return queue_.size() >= slice_depth && (sender_ == nullptr || sender_->waiting());
}

Duty AtbInput::taking() const {
    return {this, take_trace};
}

std::optional<Cause> AtbInput::open_flush() const {
    const bool is_open = acknowledged_at_ == Time::never();
    return is_open ? std::optional(awaiting_peer(peer(), answer_flush, requested_at_)) : std::nullopt;
}

void AtbInput::list_held(std::vector<ByteRange>& held) const {
    queue_.visit_names([&held](const ByteRange& names) { held.push_back(names); });
}

tlm::tlm_sync_enum AtbInput::nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& /*delay*/) {
    owner_.settle();
    if (phase != AtbPhase::Transfer) {
        take_acknowledgement();
        return tlm::TLM_COMPLETED;
    }
    if (queue_.size() >= slice_depth) {
        refuse_transfer();
    }
    BeatStamp* const stamp = queue_.stamps().room(1);
    *stamp = {owner_.next_cycle(), foreign_end_ += beat.size(), beat.continues ? 1U : 0U};
    push_bytes(queue_.bytes(), beat.data.data(), beat.size());
    add_run(stamp + 1, beat.id, beat.names);
    return queue_.size() == slice_depth ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
}

void AtbInput::take_acknowledgement() {
    if (std::exchange(request_again_, false)) {
        signal(AtbPhase::FlushRequest);
    } else {
        acknowledged_at_ = owner_.now();
        beats_before_ack_ = queue_.size();
        count_towards_flush(0);
        owner_.wake();
    }
}

void AtbInput::count_towards_flush(std::size_t beats) {
    beats_before_ack_ -= std::min(beats, beats_before_ack_);
    if (beats_before_ack_ == 0 && acknowledged_at_ != Time::never()) {
        unrest_.hold(false);
        owner_.stir();
    }
}

void AtbInput::signal(AtbPhase phase) {
    if (connected()) {
        backward({}, phase);
    }
}

}  // namespace tracefab
