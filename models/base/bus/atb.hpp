// The AMBA Trace Bus as a TLM protocol.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "tracefab/base/bus/handshake.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab {

/// One transfer: ATDATA, ATID, and ATBYTES as the size of `names`.
struct Beat {
    static constexpr std::uint32_t widest = 16;

    std::array<std::uint8_t, widest> data{};
    ByteRange names;
    TraceId id{};
    /// Only before an ATB bridge, where RISC-V links move whole messages: the next beat is of the same message.
    bool continues = false;

    std::uint32_t size() const { return names.size; }
    std::span<const std::uint8_t> bytes() const { return {data.data(), size()}; }
    /// Some of the bytes, as a beat of their own.
    Beat part(std::uint32_t from, std::uint32_t count) const;
};

/// Each call takes effect from the receiver's first edge after the caller's time; no delay is annotated.
enum class AtbPhase : std::uint8_t {
    Transfer,      ///< Forward: ATVALID met ATREADY. TLM_COMPLETED keeps ready high, TLM_ACCEPTED lowers it.
    FlushDone,     ///< Forward: AFREADY. Everything held when the request came has been sent.
    Ready,         ///< Backward: ATREADY is high again.
    FlushRequest,  ///< Backward: AFVALID, which stays high until FlushDone.
    SyncRequest,   ///< Backward: a SYNCREQ pulse.
};

struct AtbProtocol {
    using tlm_payload_type = Beat;
    using tlm_phase_type = AtbPhase;
};

/// The declaration of an ATB's data width, which is given in bits.
constexpr ParameterInfo atb_width(std::string_view name, std::string_view meaning) {
    return {.name = name,
            .unit = Unit::Bits,
            .min = 8,
            .max = 8ULL * Beat::widest,
            .power_of_two = true,
            .meaning = meaning};
}

class AtbInput;

/// The transmitting end of an ATB. Its owner calls it from tick(), and sends at most one beat on an edge.
class AtbOutput final : public InitiatorSocket<AtbProtocol>, public Observable {
public:
    AtbOutput(const char* name, Clocked& owner)
        : InitiatorSocket(name), owner_(owner), scheduler_(owner.scheduler()), ready_(owner) {}

    /// Call only with a beat to send. If ready is low, the owner may sleep: it is woken when ready rises.
    bool can_send() { return ready_.can_send(); }
    bool waiting() const { return ready_.waiting(); }
    void send(const Beat& beat);

    /// The owner is woken when a request arrives.
    bool flush_requested() const { return flush_requested_at_ < scheduler_.now(); }
    void acknowledge_flush();
    /// Whether there is a request of either kind to see to.
    bool has_request() const { return flush_requested() || sync_request_.fired_before(scheduler_.now()); }
    bool take_sync_request() { return sync_request_.take(scheduler_.now()); }

    Duty answering_flush() const;
    /// Why a beat cannot be sent, if one cannot.
    std::optional<Cause> back_pressure() const;

    const ClockDomain& clock() const { return owner_.clock(); }
    ChannelWires<Beat> wires() const;
    LinkTraffic traffic() const { return {beats_, bytes_, ready_.stall_cycles()}; }
    /// AFVALID, as the receiver drives it.
    bool is_asked_to_flush() const { return flush_requested_at_ != Time::never(); }
    void list_counters(std::vector<Counter>& counters) const override;

private:
    void end_of_elaboration() override;
    [[gnu::noinline]] tlm::tlm_sync_enum send_through_socket(const Beat& beat);
    tlm::tlm_sync_enum nb_transport_bw(Beat& beat, AtbPhase& phase, sc_core::sc_time& delay) override;

    Clocked& owner_;
    const Scheduler& scheduler_;
    AtbInput* known_peer_ =
        nullptr;  ///< One of our own on this scheduler, which a beat can reach without a virtual call.
    ReadyLine ready_;
    Time flush_requested_at_ = Time::never();
    Pulse sync_request_;
    std::uint64_t beats_ = 0;
    std::uint64_t bytes_ = 0;
};

/// The receiving end of an ATB, with its two-beat slice. Its owner is woken by each beat and acknowledgement.
class AtbInput final : public TargetSocket<AtbProtocol>, public Observable {
public:
    AtbInput(const char* name, Clocked& owner) : TargetSocket(name), owner_(owner), scheduler_(owner.scheduler()) {}

    /// The oldest beat that arrived before this edge, or null. Take at most one on an edge.
    const Beat* front() const { return slice_.front(scheduler_.now()); }
    void pop() {
        if (beats_before_ack_ != 0) [[unlikely]] {
            --beats_before_ack_;
        }
        if (slice_.pop()) {
            signal(AtbPhase::Ready);
        }
    }
    /// Counts a beat that arrived on this very edge, so it may decide when to wake and nothing else.
    bool empty() const { return slice_.empty(); }
    /// For a register access, which falls between two edges.
    unsigned held_beats() const { return slice_.size(); }

    /// Raises AFVALID. If an abandoned request is still unanswered, this one follows it.
    void request_flush();
    /// Whether the last request is acknowledged and the beats sent before that are taken. True if unconnected.
    bool flushed() const { return acknowledged_at_ < scheduler_.now() && beats_before_ack_ == 0; }
    /// Has `bit` set in `mask` by each beat that arrives, for an owner with too many inputs to look at them all.
    void flag_arrivals(std::uint32_t& mask, std::uint32_t bit) {
        arrivals_ = &mask;
        arrival_bit_ = bit;
    }
    void request_sync() { signal(AtbPhase::SyncRequest); }

    Duty taking() const;
    /// The wait for an acknowledgement, if a request is out.
    std::optional<Cause> open_flush() const;

    void list_held(std::vector<ByteRange>& held) const override;

private:
    friend class AtbOutput;

    tlm::tlm_sync_enum take(const Beat& beat) {
        *arrivals_ |= arrival_bit_;
        return slice_.push(beat, owner_);
    }
    tlm::tlm_sync_enum nb_transport_fw(Beat& beat, AtbPhase& phase, sc_core::sc_time& delay) override;
    void take_acknowledgement();
    void signal(AtbPhase phase);

    Clocked& owner_;
    const Scheduler& scheduler_;
    Slice<Beat> slice_;
    Time requested_at_;
    Time acknowledged_at_;  ///< Never while a request is out.
    unsigned beats_before_ack_ = 0;
    bool request_again_ = false;
    std::uint32_t arrival_bit_ = 0;
    std::uint32_t* arrivals_ = &arrival_bit_;
    Beat no_beat_;
};

inline void AtbOutput::send(const Beat& beat) {
    ++beats_;
    bytes_ += beat.size();
    ready_.sent(known_peer_ != nullptr ? known_peer_->take(beat) : send_through_socket(beat));
}

}  // namespace tracefab
