#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tracefab/base/bus/atb.hpp"

namespace tracefab {

/// A way to break the ATB protocol.
enum class AtbFault : std::uint8_t {
    TransferWhileNotReady,
    TwoTransfersOnOneEdge,
    TransferBetweenEdges,
    EmptyTransfer,
    TransferTooWide,
    ReservedId,
    AcknowledgeWithoutRequest,
    RequestWhileOneIsOut,
    ReadyWhileHigh,
    WrongDirection,
};

struct AtbViolation {
    Time time;
    AtbFault fault{};

    bool operator==(const AtbViolation&) const = default;
};

/// Such as "at 12000 ps: a transfer while ready was low".
std::string describe(const AtbViolation& violation);

/// Watches one ATB. It adds no latency and holds nothing. A call that the other end could not survive, such as a
/// transfer while ready is low, is recorded and goes no further.
class AtbChecker final : public sc_core::sc_module {
    class Input final : public TargetSocket<AtbProtocol> {
    public:
        explicit Input(AtbChecker& checker) : TargetSocket("in"), checker_(checker) {}
        using TargetSocket::backward;

    private:
        tlm::tlm_sync_enum nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& /*delay*/) override {
            return checker_.pass_forward(beat, phase);
        }

        AtbChecker& checker_;
    };

    class Output final : public InitiatorSocket<AtbProtocol> {
    public:
        explicit Output(AtbChecker& checker) : InitiatorSocket("out"), checker_(checker) {}
        using InitiatorSocket::forward;

    private:
        tlm::tlm_sync_enum nb_transport_bw(Beat& beat, AtbPhase& phase, sc_core::sc_time& /*delay*/) override {
            return checker_.pass_backward(beat, phase);
        }

        AtbChecker& checker_;
    };

public:
    static constexpr std::size_t most_kept = 100;

    /// `clock` is the transmitter's, and `width` is in bits.
    AtbChecker(const sc_core::sc_module_name& name, ClockDomain& clock, unsigned width = 32);

    Input in{*this};
    Output out{*this};

    /// The first `most_kept`, in order.
    const std::vector<AtbViolation>& violations() const { return violations_; }

private:
    tlm::tlm_sync_enum pass_forward(Beat& beat, AtbPhase phase);
    tlm::tlm_sync_enum pass_backward(Beat& beat, AtbPhase phase);
    tlm::tlm_sync_enum pass_transfer(Beat& beat);
    /// Records the fault unless the rule holds, and returns whether it does.
    bool expect(bool holds, AtbFault fault);
    Time now() const { return clock_.scheduler().now(); }

    ClockDomain& clock_;
    std::uint32_t width_bytes_;
    Time ready_from_;
    Time last_transfer_at_ = Time::never();
    Time flush_requested_at_ = Time::never();
    std::vector<AtbViolation> violations_;
};

}  // namespace tracefab
