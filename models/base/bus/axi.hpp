// The five channels of AXI as a TLM protocol. Each is a registered valid/ready handshake of its own.
#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "tracefab/base/bus/handshake.hpp"
#include "tracefab/formats/row_queue.hpp"

namespace tracefab {

enum class AxiChannel : std::uint8_t { WriteAddress, WriteData, WriteResponse, ReadAddress, ReadData };
enum class AxiResponse : std::uint8_t { Okay, SlaveError, DecodeError };

/// Told at the moment that a write's data is stored, which can be long before the response arrives. Like an ignorable
/// extension, it is no part of the protocol: it only lets the ledger follow the data.
class StoreWitness {
public:
    virtual ~StoreWitness() = default;
    virtual void stored() = 0;
    /// The address has been translated on its way.
    virtual void moved_to(Address /*address*/) {}
};

/// What one handshake carries; a channel uses only its own members. Bursts increment, and all have one ID.
struct AxiTransfer {
    static constexpr std::uint32_t widest = 32;
    static constexpr std::uint32_t longest_burst = 16;
    static constexpr std::uint64_t burst_boundary = 4096;

    Address address{};
    std::uint32_t beats = 1;
    std::uint32_t beat_size = 0;
    std::array<std::uint8_t, widest> data{};
    bool last = true;
    AxiResponse response = AxiResponse::Okay;
    StoreWitness* witness = nullptr;  ///< With an address; valid until the response.
    /// In place of `data`, to a target that takes runs: `beats` beats of write data, one on each edge from this one on.
    const std::uint8_t* run = nullptr;

    // Of write data, whether it is a run or not.
    const std::uint8_t* bytes() const { return run != nullptr ? run : data.data(); }
    std::uint32_t data_beats() const { return run != nullptr ? beats : 1; }
};

/// A transfer, answered as on ATB, or else the news that the channel's ready is high again.
struct AxiPhase {
    AxiChannel channel = AxiChannel::WriteAddress;
    bool ready = false;
    /// With `ready`: the receiver begins or ceases to hold ready low, whatever room it has.
    std::optional<bool> refusing;
};

/// A burst as its initiator saw it.
struct AxiTransaction {
    bool is_write = false;
    Address address{};
    std::uint32_t bytes = 0;
    Time issued;
    Time answered = Time::never();
    AxiResponse response = AxiResponse::Okay;
};

/// transport_dbg reads `beat_size` bytes at `address`, in no time.
struct AxiProtocol {
    using tlm_payload_type = AxiTransfer;
    using tlm_phase_type = AxiPhase;
};

/// What a target lets its initiator rely on. It changes no result, and only lets the initiator run ahead.
class AxiAssurance {
public:
    /// Of a target that takes every burst as a run, for as long as it has fewer than `most_writes` and gets no read.
    struct Steadiness {
        Cycle latency = Cycle::never();  ///< The longest time from taking a burst's last beat to answering it.
        unsigned most_writes = UINT_MAX;
    };

    virtual ~AxiAssurance() = default;

    /// Whether a write to these bytes is sure to succeed.
    virtual bool accepts(Address /*address*/, std::uint64_t /*bytes*/) const { return false; }
    /// Whether a burst, or the rest of one, that is sent from this edge on has each beat taken on the next edge.
    virtual bool takes_run(Cycle /*edge*/, std::uint32_t /*beat_size*/) const { return false; }
    virtual Steadiness steadiness(std::uint32_t /*beat_size*/) const { return {}; }
    /// No read of bytes that it accepts is answered sooner than this after it was sent.
    virtual Cycle least_read_latency() const { return {}; }
    /// Whether answer_through() may be called, which takes a target with no other initiator.
    virtual bool answers_ahead() const { return false; }
    /// Carries out writes ahead of time, up to an edge before which no more are sent. It may stop at the first answer.
    virtual void answer_through(Cycle /*last*/) {}

    /// One of its ports has become dormant, or has ceased to be.
    virtual void follow_dormancy() {}

    /// Of a target that gives no assurance.
    static AxiAssurance& none();
};

/// The last few bursts of an initiator, oldest first, with all that are unanswered.
class AxiHistory {
public:
    void note_request(AxiChannel channel, const AxiTransfer& request, Time time);
    void note_answer(AxiChannel channel, AxiResponse response, Time time);

    std::span<const AxiTransaction> recent() const { return {recent_.begin(), recent_.end()}; }
    /// Null if there is none that awaits this channel.
    const AxiTransaction* oldest_unanswered(AxiChannel reply) const;
    LinkTraffic written() const { return written_; }

private:
    RowQueue<AxiTransaction> recent_;
    unsigned unanswered_writes_ = 0;
    unsigned unanswered_reads_ = 0;
    LinkTraffic written_;
};

/// One end of an AXI port. Its owner calls it from tick(), and refuses a transfer by leaving it at the front.
/// The calls that name an edge may name a later one than the present, as far as an AxiAssurance allows.
class AxiEnd : private ClockWatcher {
public:
    AxiEnd(Clocked& owner, const sc_core::sc_object& socket);

    bool can_send(AxiChannel channel) { return can_send(channel, present()); }
    bool can_send(AxiChannel channel, Cycle edge) {
        Sending& sending = sending_[raw(channel)];
        if (sending.refusal.changed != Time::never() && meets_refusal(channel)) [[unlikely]] {
            return false;
        }
        if (edge < sending.free_from) [[unlikely]] {
            sending.stalls.wait(edge, sending.free_from);
            return false;
        }
        return true;
    }
    bool waiting(AxiChannel channel) const {
        return sending_[raw(channel)].stalls.waiting() || sending_[raw(channel)].refusal.met_at != Time::never();
    }
    Cycle stall_cycles(AxiChannel channel) const { return sending_[raw(channel)].stalls.cycles(); }
    void send(AxiChannel channel, const AxiTransfer& transfer) { send(channel, transfer, present()); }
    void send(AxiChannel channel, const AxiTransfer& transfer, Cycle edge);

    /// Whether the other end holds something that this one has sent. It must be one of our own.
    bool is_untaken(AxiChannel channel) const { return !own_peer_->empty(channel); }

    const AxiTransfer* front(AxiChannel channel) const { return front(channel, present()); }
    const AxiTransfer* front(AxiChannel channel, Cycle edge) const {
        return due(channel) <= edge ? &oldest(channel) : nullptr;
    }
    /// The first edge on which oldest() can be taken, or the last beat of a run; never if there is none.
    Cycle due(AxiChannel channel) const { return slices_[raw(channel)].dues[slices_[raw(channel)].head]; }
    const AxiTransfer& oldest(AxiChannel channel) const {
        return slices_[raw(channel)].items[slices_[raw(channel)].head];
    }
    void pop(AxiChannel channel) { pop(channel, present()); }
    void pop(AxiChannel channel, Cycle edge);
    /// Counts a transfer that arrived on this very edge, so it may decide when to wake and nothing else.
    bool empty(AxiChannel channel) const { return due(channel) == Cycle::never(); }
    /// Holds ready low from the sender's next edge, even with room in the slice; or lets it go.
    void refuse(AxiChannel channel, bool refusing);

    Duty taking(AxiChannel channel) const;
    Duty sending(AxiChannel channel) const;
    /// Why a transfer cannot be sent, if one cannot.
    std::optional<Cause> back_pressure(AxiChannel channel) const;
    const ClockDomain& clock() const { return owner_.clock(); }
    /// Of a channel that this end sends on.
    ChannelWires<AxiTransfer> sent_wires(AxiChannel channel) const;

protected:
    Time now() const { return owner_.now(); }
    Cycle present() const { return clock().cycle(); }
    /// Call it when elaboration has ended.
    void meet_other_end(const sc_core::sc_interface* other);
    void keep_history(AxiHistory& history) { history_ = &history; }
    /// Null unless it is one of our own on this scheduler.
    AxiEnd* own_peer() const { return own_peer_; }
    bool shares_clock() const { return shares_clock_; }
    Cause awaiting_transfer(AxiChannel channel, Time since) const;
    virtual tlm::tlm_sync_enum transmit(const AxiTransfer& transfer, AxiPhase phase) = 0;
    tlm::tlm_sync_enum receive(const AxiTransfer& transfer, AxiPhase phase);

private:
    static constexpr std::size_t channels = 5;

    void after_clock_change() final { relate_clocks(); }
    void relate_clocks();

    struct Slice {
        std::array<Cycle, slice_depth> dues{Cycle::never(), Cycle::never()};
        unsigned head = 0;
        unsigned tail = 0;
        std::array<AxiTransfer, slice_depth> items;
    };

    /// The sender's view of refuse().
    struct Refusal {
        bool refusing = false;
        Time changed = Time::never();
        Time met_at = Time::never();
        bool was_met = false;  ///< On the edge at which it ended.
    };

    struct Sending {
        explicit Sending(Clocked& owner) : stalls(owner) {}

        Cycle free_from;  ///< Never while ready is low.
        Cycle sent_at = Cycle::never();
        Stalls stalls;
        Refusal refusal;
    };

    /// Stores a transfer that was sent at `time`. Returns whether there is room for another.
    bool take(AxiChannel channel, const AxiTransfer& transfer, Cycle due, Time time);
    void raise_ready(AxiChannel channel, Cycle free);
    [[gnu::noinline]] bool meets_refusal(AxiChannel channel);
    [[gnu::noinline]] void follow_refusal(AxiChannel channel, bool refusing);

    Clocked& owner_;
    const sc_core::sc_object& socket_;
    const sc_core::sc_interface* other_end_ = nullptr;
    AxiEnd* own_peer_ = nullptr;
    bool shares_clock_ = false;
    AxiHistory* history_ = nullptr;
    std::array<Sending, channels> sending_;
    std::array<Slice, channels> slices_;
};

class AxiTarget;

class AxiInitiator final : public InitiatorSocket<AxiProtocol>, public AxiEnd {
public:
    AxiInitiator(const char* name, Clocked& owner) : InitiatorSocket(name), AxiEnd(owner, *this) {
        keep_history(history_);
    }

    bool is_sure_of(Address address, std::uint64_t bytes) const { return assurance_->accepts(address, bytes); }
    /// For all that the target says in edges, which is nothing unless it has the same.
    AxiAssurance& target() const { return shares_clock() ? *assurance_ : AxiAssurance::none(); }

    /// While dormant, it awaits no answer, and sends nothing until software starts it. The target need not reckon
    /// with it then, when it gives another initiator its assurance.
    void set_dormant(bool is_dormant);

    /// Reads at most one beat's worth without touching the model. Returns false where nothing answers.
    bool peek(Address address, std::span<std::uint8_t> bytes) const;

    /// The last few bursts, oldest first, with all that are unanswered.
    std::span<const AxiTransaction> recent() const { return history_.recent(); }
    /// The wait for WriteResponse or ReadData, if a burst is unanswered.
    std::optional<Cause> open_request(AxiChannel channel) const;

    /// Of any of the five channels.
    ChannelWires<AxiTransfer> wires(AxiChannel channel) const;
    /// Of the write data, counted as each burst is issued.
    LinkTraffic traffic() const {
        return {history_.written().transfers, history_.written().bytes, stall_cycles(AxiChannel::WriteData)};
    }

private:
    void end_of_elaboration() override;
    tlm::tlm_sync_enum transmit(const AxiTransfer& transfer, AxiPhase phase) override {
        return forward(transfer, phase);
    }
    tlm::tlm_sync_enum nb_transport_bw(AxiTransfer& transfer, AxiPhase& phase, sc_core::sc_time& /*delay*/) override {
        return receive(transfer, phase);
    }

    AxiHistory history_;
    AxiAssurance* assurance_ = &AxiAssurance::none();
    AxiTarget* own_target_ = nullptr;
};

class AxiTarget final : public TargetSocket<AxiProtocol>, public AxiEnd {
public:
    using Peek = std::function<bool(Address, std::span<std::uint8_t>)>;

    AxiTarget(const char* name, Clocked& owner, Peek peek)
        : TargetSocket(name), AxiEnd(owner, *this), peek_(std::move(peek)) {}

    AxiAssurance* assurance = &AxiAssurance::none();
    bool is_dormant = false;

private:
    void end_of_elaboration() override { meet_other_end(peer()); }
    tlm::tlm_sync_enum transmit(const AxiTransfer& transfer, AxiPhase phase) override {
        return backward(transfer, phase);
    }
    tlm::tlm_sync_enum nb_transport_fw(AxiTransfer& transfer, AxiPhase& phase, sc_core::sc_time& /*delay*/) override {
        return receive(transfer, phase);
    }
    unsigned transport_dbg(AxiTransfer& transfer) override;

    Peek peek_;
};

/// A component that makes a port for each initiator.
class AxiPorts {
public:
    virtual ~AxiPorts() = default;
    /// Call it before elaboration ends.
    virtual AxiTarget& add_port() = 0;
};

inline void AxiInitiator::set_dormant(bool is_dormant) {
    if (own_target_ != nullptr && std::exchange(own_target_->is_dormant, is_dormant) != is_dormant) {
        assurance_->follow_dormancy();
    }
}

inline bool AxiEnd::take(AxiChannel channel, const AxiTransfer& transfer, Cycle due, Time time) {
    Slice& slice = slices_[raw(channel)];
    if (slice.dues[slice.tail] != Cycle::never()) [[unlikely]] {
        refuse_transfer();
    }
    slice.items[slice.tail] = transfer;
    slice.dues[slice.tail] = due;
    slice.tail = (slice.tail + 1) % slice_depth;
    owner_.wake_by(due);
    if (history_ != nullptr && transfer.last) {
        history_->note_answer(channel, transfer.response, time);
    }
    return slice.dues[slice.tail] == Cycle::never();
}

inline void AxiEnd::send(AxiChannel channel, const AxiTransfer& transfer, Cycle edge) {
    const Time time = channel == AxiChannel::WriteData ? Time{} : clock().time_of(edge);
    if (history_ != nullptr && channel != AxiChannel::WriteData) {
        history_->note_request(channel, transfer, time);
        if (channel == AxiChannel::WriteAddress) {
            owner_.scheduler().note_transfer();
        }
    }
    Sending& sending = sending_[raw(channel)];
    sending.sent_at = edge + Cycle{transfer.data_beats() - 1};
    const bool has_room = shares_clock_ ? own_peer_->take(channel, transfer, sending.sent_at + one_cycle, time)
                                        : transmit(transfer, {channel}) == tlm::TLM_COMPLETED;
    if (!has_room) {
        sending.free_from = Cycle::never();
    }
}

inline void AxiEnd::pop(AxiChannel channel, Cycle edge) {
    Slice& slice = slices_[raw(channel)];
    const bool was_full = slice.head == slice.tail;
    slice.dues[slice.head] = Cycle::never();
    slice.head = (slice.head + 1) % slice_depth;
    if (was_full && shares_clock_) {
        own_peer_->raise_ready(channel, edge + one_cycle);
    } else if (was_full) {
        transmit({}, {.channel = channel, .ready = true});
    }
}

}  // namespace tracefab
