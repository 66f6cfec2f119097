// The five channels of AXI as a TLM protocol. Each is a registered valid/ready handshake of its own.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>

#include "tracefab/base/bus/handshake.hpp"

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

/// One end of an AXI port. Its owner calls it from tick(), and refuses a transfer by leaving it at the front.
class AxiEnd {
public:
    AxiEnd(Clocked& owner, const sc_core::sc_object& socket);
    virtual ~AxiEnd() = default;

    bool can_send(AxiChannel channel) {
        return (refusals_[raw(channel)].changed == Time::never() || !meets_refusal(channel)) &&
               ready_[raw(channel)].can_send();
    }
    bool waiting(AxiChannel channel) const {
        return ready_[raw(channel)].waiting() || refusals_[raw(channel)].met_at != Time::never();
    }
    Cycle stall_cycles(AxiChannel channel) const { return ready_[raw(channel)].stall_cycles(); }
    void send(AxiChannel channel, const AxiTransfer& transfer) {
        ready_[raw(channel)].sent(transmit(transfer, {channel}));
    }

    const AxiTransfer* front(AxiChannel channel) const { return slices_[raw(channel)].front(owner_.now()); }
    void pop(AxiChannel channel);
    /// Counts a transfer that arrived on this very edge, so it may decide when to wake and nothing else.
    bool empty(AxiChannel channel) const { return slices_[raw(channel)].empty(); }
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
    Cause awaiting_transfer(AxiChannel channel, Time since) const;
    virtual const sc_core::sc_interface* other_end() const = 0;
    virtual tlm::tlm_sync_enum transmit(const AxiTransfer& transfer, AxiPhase phase) = 0;
    tlm::tlm_sync_enum receive(const AxiTransfer& transfer, AxiPhase phase);

private:
    static constexpr std::size_t channels = 5;

    /// The sender's view of refuse().
    struct Refusal {
        bool refusing = false;
        Time changed = Time::never();
        Time met_at = Time::never();
        bool was_met = false;  ///< On the edge at which it ended.
    };

    [[gnu::noinline]] bool meets_refusal(AxiChannel channel);
    [[gnu::noinline]] void follow_refusal(AxiChannel channel, bool refusing);

    Clocked& owner_;
    const sc_core::sc_object& socket_;
    std::array<Refusal, channels> refusals_;
    std::array<ReadyLine, channels> ready_;
    std::array<Slice<AxiTransfer>, channels> slices_;
};

class AxiInitiator final : public InitiatorSocket<AxiProtocol>, public AxiEnd {
public:
    AxiInitiator(const char* name, Clocked& owner) : InitiatorSocket(name), AxiEnd(owner, *this) {}

    /// Reads at most one beat's worth without touching the model. Returns false where nothing answers.
    bool peek(Address address, std::span<std::uint8_t> bytes) const;

    /// The last few bursts, oldest first, with all that are unanswered.
    const std::deque<AxiTransaction>& recent() const { return recent_; }
    /// The wait for WriteResponse or ReadData, if a burst is unanswered.
    std::optional<Cause> open_request(AxiChannel channel) const;

    /// Of any of the five channels.
    ChannelWires<AxiTransfer> wires(AxiChannel channel) const;
    /// Of the write data, counted as each burst is issued.
    LinkTraffic traffic() const { return {written_beats_, written_bytes_, stall_cycles(AxiChannel::WriteData)}; }

private:
    const sc_core::sc_interface* other_end() const override { return peer(); }
    tlm::tlm_sync_enum transmit(const AxiTransfer& transfer, AxiPhase phase) override;
    tlm::tlm_sync_enum nb_transport_bw(AxiTransfer& transfer, AxiPhase& phase, sc_core::sc_time& delay) override;

    std::deque<AxiTransaction> recent_;
    std::uint64_t written_beats_ = 0;
    std::uint64_t written_bytes_ = 0;
};

class AxiTarget final : public TargetSocket<AxiProtocol>, public AxiEnd {
public:
    using Peek = std::function<bool(Address, std::span<std::uint8_t>)>;

    AxiTarget(const char* name, Clocked& owner, Peek peek)
        : TargetSocket(name), AxiEnd(owner, *this), peek_(std::move(peek)) {}

private:
    const sc_core::sc_interface* other_end() const override { return peer(); }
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

}  // namespace tracefab
