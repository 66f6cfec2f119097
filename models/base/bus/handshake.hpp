// The two ends of a registered valid/ready channel, and the TLM sockets that carry such channels.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <tlm>
#include <utility>

#include "tracefab/base/time/clocked.hpp"
#include "tracefab/base/waits.hpp"

namespace tracefab {

/// Throws std::logic_error, for a transfer that arrives while ready is low.
[[noreturn]] void refuse_transfer();

/// A wait for the socket behind `peer` to do something; for the outside if that is not one of ours.
Cause awaiting_peer(const sc_core::sc_interface* peer, std::string_view duty, Time since);

/// A channel's wires at the last edge of its sender's clock.
template <class Item>
struct ChannelWires {
    bool valid = false;
    bool ready = false;
    const Item* transfer = nullptr;  ///< If both were high.
};

/// What has crossed a link.
struct LinkTraffic {
    std::uint64_t transfers = 0;
    std::uint64_t bytes = 0;
    Cycle stalls;
};

/// The registers at the receiving end of a channel. Full throughput takes two, when ready is registered too.
inline constexpr unsigned slice_depth = 2;

/// The sending end's count of the edges on which valid was high and ready low.
class Stalls {
public:
    explicit Stalls(Clocked& owner) : owner_(&owner) {}

    /// Valid is high from `wanted` on, and ready is low before `free`, which is never if it is not yet known.
    void wait(Cycle wanted, Cycle free) {
        waiting_since_ = std::min(waiting_since_, std::max(counted_until_, wanted));
        if (free != Cycle::never()) {
            end_wait(free);
        }
    }
    /// Ready rises for the edge `free`. If the owner waits, it is woken then.
    void end_wait(Cycle free) {
        if (!waiting()) {
            return;
        }
        const Cycle since = std::exchange(waiting_since_, Cycle::never());
        if (free > since) {
            stalled_ += free - since;
            counted_until_ = free;
        }
        owner_->wake_by(std::max(free, since));
    }

    /// Whether the owner has something to send and will be woken when it can.
    bool waiting() const { return waiting_since_ != Cycle::never(); }
    Time waiting_since() const { return owner_->clock().time_of(waiting_since_); }
    Cycle cycles() const { return waiting() ? stalled_ + (owner_->next_cycle() - waiting_since_) : stalled_; }
    /// The owner's next tick, if it has something to send from `wanted` on.
    Cycle next_try(Cycle wanted) const { return waiting() ? Clocked::asleep : std::max(wanted, counted_until_); }

    /// At the owner's last edge, if there was no transfer.
    template <class Item>
    ChannelWires<Item> idle_wires(Cycle free) const {
        return {.valid = waiting() || counted_until_ == owner_->next_cycle(), .ready = free <= owner_->clock().cycle()};
    }

private:
    Clocked* owner_;
    Cycle waiting_since_ = Cycle::never();
    Cycle stalled_;
    Cycle counted_until_;  ///< The owner may ask again before ready has risen.
};

/// A one-cycle pulse, remembered until its receiver looks. Pulses between two looks merge.
class Pulse {
public:
    void fire(Time now) {
        first_ = std::min(first_, now);
        last_ = now;
    }
    bool fired_before(Time now) const { return first_ < now; }
    /// Whether one fired before `now`. One that fired at `now` is kept for the next look.
    bool take(Time now) {
        if (first_ >= now) {
            return false;
        }
        first_ = last_ >= now ? last_ : Time::never();
        return true;
    }

private:
    Time first_ = Time::never();
    Time last_;
};

/// Sockets of a protocol that uses only non-blocking transport. They may be left unbound.
template <class Protocol>
class InitiatorSocket : public tlm::tlm_initiator_socket<32, Protocol, 1, sc_core::SC_ZERO_OR_MORE_BOUND>,
                        public tlm::tlm_bw_transport_if<Protocol> {
public:
    explicit InitiatorSocket(const char* name)
        : tlm::tlm_initiator_socket<32, Protocol, 1, sc_core::SC_ZERO_OR_MORE_BOUND>(name) {
        this->get_base_export().bind(static_cast<tlm::tlm_bw_transport_if<Protocol>&>(*this));
    }

    /// Valid once elaboration has ended.
    bool connected() const { return this->size() != 0; }

protected:
    const sc_core::sc_interface* peer() const { return connected() ? this->get_interface(0) : nullptr; }
    tlm::tlm_sync_enum forward(const typename Protocol::tlm_payload_type& payload,
                               typename Protocol::tlm_phase_type phase) {
        sc_core::sc_time delay;
        // TLM passes payloads by reference to non-const, but the receivers of these protocols only read them.
        return (*this)->nb_transport_fw(const_cast<typename Protocol::tlm_payload_type&>(payload), phase, delay);
    }

private:
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}
};

template <class Protocol>
class TargetSocket : public tlm::tlm_target_socket<32, Protocol, 1, sc_core::SC_ZERO_OR_MORE_BOUND>,
                     public tlm::tlm_fw_transport_if<Protocol> {
public:
    using Payload = typename Protocol::tlm_payload_type;

    explicit TargetSocket(const char* name)
        : tlm::tlm_target_socket<32, Protocol, 1, sc_core::SC_ZERO_OR_MORE_BOUND>(name) {
        this->get_base_export().bind(static_cast<tlm::tlm_fw_transport_if<Protocol>&>(*this));
    }

    /// Valid once elaboration has ended.
    bool connected() const { return this->size() != 0; }

protected:
    const sc_core::sc_interface* peer() const { return connected() ? this->m_port.get_interface(0) : nullptr; }
    tlm::tlm_sync_enum backward(const Payload& payload, typename Protocol::tlm_phase_type phase) {
        sc_core::sc_time delay;
        return (*this)->nb_transport_bw(const_cast<Payload&>(payload), phase, delay);
    }

private:
    void b_transport(Payload& /*payload*/, sc_core::sc_time& /*delay*/) override {
        throw std::logic_error(std::string(this->name()) + " has no blocking transport");
    }
    bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
    unsigned transport_dbg(Payload& /*payload*/) override { return 0; }
};

}  // namespace tracefab
