// The two ends of a registered valid/ready channel, and the TLM sockets that carry such channels.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <tlm>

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

/// The receiving end: two registers, which is what full throughput takes when ready is registered too.
template <class Item>
class Slice {
public:
    static constexpr unsigned depth = 2;

    /// Stores an item. Answers TLM_COMPLETED if there is room for another, or else TLM_ACCEPTED.
    tlm::tlm_sync_enum push(const Item& item, Clocked& owner) {
        if (count_ == depth) [[unlikely]] {
            refuse_transfer();
        }
        Slot& slot = slots_[(head_ + count_++) % depth];
        slot.item = item;
        slot.arrival = owner.now();
        owner.wake();
        return count_ == depth ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
    }

    /// The oldest item, if it arrived before `now`.
    const Item* front(Time now) const {
        return count_ != 0 && slots_[head_].arrival < now ? &slots_[head_].item : nullptr;
    }
    /// Returns whether the sender must be told that there is room again.
    bool pop() {
        head_ = (head_ + 1) % depth;
        return count_-- == depth;
    }

    /// These count an item that arrived on this very edge, so they may decide when to wake and nothing else.
    bool empty() const { return count_ == 0; }
    unsigned size() const { return count_; }
    const Item& operator[](unsigned index) const { return slots_[(head_ + index) % depth].item; }
    /// For probes: the item that arrived at the sender's last edge, even if it has been taken since.
    const Item* arrived_at(Time edge) const {
        const auto slot = std::ranges::find(slots_, edge, &Slot::arrival);
        return slot != slots_.end() && edge != Time{} ? &slot->item : nullptr;
    }

private:
    struct Slot {
        Time arrival;
        Item item;
    };

    std::array<Slot, depth> slots_{};
    unsigned head_ = 0;
    unsigned count_ = 0;
};

/// The sending end's view of ready.
class ReadyLine {
public:
    explicit ReadyLine(Clocked& owner) : owner_(owner), scheduler_(owner.scheduler()) {}

    /// Raises valid. If ready is low, the wait counts as a stall, and the owner is woken when it ends.
    bool can_send() {
        if (scheduler_.now() >= ready_from_) {
            return true;
        }
        wait();
        return false;
    }
    /// Takes the receiver's answer to a transfer.
    void sent(tlm::tlm_sync_enum answer) {
        if (answer != tlm::TLM_COMPLETED) {
            ready_from_ = Time::never();
        }
    }
    /// The receiver has room again.
    void raise() {
        ready_from_ = owner_.now() + Time{1};
        end_wait();
    }

    /// Whether the owner has something to send and will be woken when it can.
    bool waiting() const { return waiting_since_ != Cycle::never(); }
    Time waiting_since() const { return owner_.clock().time_of(waiting_since_); }
    Cycle stall_cycles() const { return waiting() ? stalled_ + (owner_.next_cycle() - waiting_since_) : stalled_; }

    Time last_edge() const { return owner_.clock().time_of(owner_.clock().cycle()); }
    /// `receiver` is null if it is not one of ours, and then transfers do not show.
    template <class Item>
    ChannelWires<Item> wires(const Slice<Item>* receiver) const {
        if (const Item* transfer = receiver != nullptr ? receiver->arrived_at(last_edge()) : nullptr) {
            return {true, true, transfer};
        }
        return {.valid = waiting() || counted_until_ == owner_.next_cycle(), .ready = ready_from_ <= last_edge()};
    }

private:
    [[gnu::noinline]] void wait() {
        waiting_since_ = std::min(waiting_since_, std::max(counted_until_, owner_.clock().cycle()));
        if (ready_from_ != Time::never()) {
            end_wait();
        }
    }
    void end_wait() {
        if (waiting()) {
            stalled_ = stall_cycles();
            counted_until_ = owner_.next_cycle();
            waiting_since_ = Cycle::never();
            owner_.wake();
        }
    }

    Clocked& owner_;
    const Scheduler& scheduler_;
    Time ready_from_;
    Cycle waiting_since_ = Cycle::never();
    Cycle stalled_;
    Cycle counted_until_;  ///< The owner may ask again on the edge at which ready rose.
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
