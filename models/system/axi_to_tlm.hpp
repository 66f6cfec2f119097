#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <deque>
#include <vector>

#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/system/axi_responder.hpp"

namespace tracefab {

struct AxiToTlmParams {
    enum class Transport : std::uint8_t { Blocking, NonBlocking };

    Transport transport = Transport::Blocking;
    std::uint32_t outstanding = 1024;

    static ParameterTable<AxiToTlmParams> table();
};

/// Turns AXI bursts into transactions of the TLM-2.0 base protocol, for a user's own bus or memory.
///
/// It issues them in order, each at its true time, and does not wait for the ones before it unless they touch the same
/// bytes. They may end in any order; AXI gets the answers in its own. Each b_transport has a thread, and so may wait.
class AxiToTlm final : public Component, private tlm::tlm_mm_interface {
public:
    using SC_CURRENT_USER_MODULE = AxiToTlm;

    AxiToTlm(const sc_core::sc_module_name& name, const AxiToTlmParams& params, ClockDomain& clock);
    AxiToTlm(const sc_core::sc_module_name& name, ClockDomain& clock) : AxiToTlm(name, {}, clock) {}

    AxiTarget& axi() { return responder_.port; }
    tlm_utils::simple_initiator_socket<AxiToTlm> socket{"socket"};

    void list_waits(std::vector<Wait>& waits) const override;

private:
    struct Transaction : tlm::tlm_generic_payload {
        using tlm_generic_payload::tlm_generic_payload;

        bool has_ended() const { return ends_at != Time::never(); }
        bool must_follow(const Transaction& earlier) const;

        AxiBurst burst;
        Time arrived_at;
        Time ends_at;              ///< Never until the target has said, which it may do ahead of time.
        bool is_answered = false;  ///< The responder has it.
    };

    Cycle tick(Cycle cycle) override { return responder_.tick(cycle); }
    void take(const AxiBurst& burst);
    void free(tlm::tlm_generic_payload* payload) override;
    bool peek(Address address, std::span<std::uint8_t> bytes);

    /// The thread that issues them.
    void issue_in_order();
    void forget_past();
    /// Never if that depends on what the target has yet to say.
    Time earliest_issue(const Transaction& next) const;
    void end(Transaction& transaction, const sc_core::sc_time& delay);

    // With b_transport.
    void hand_to_caller(Transaction& transaction);
    void make_calls(sc_core::sc_event& needed);

    // With nb_transport.
    void begin_request(Transaction& transaction);
    void end_request(const Transaction& transaction, const sc_core::sc_time& delay);
    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay);

    AxiToTlmParams params_;
    AxiResponder responder_;
    std::deque<Transaction> pool_;
    std::vector<Transaction*> spare_;
    std::deque<Transaction*> waiting_;
    std::vector<Transaction*> issued_;  ///< Oldest first.
    sc_core::sc_event changed_;

    std::deque<Transaction*> to_call_;
    std::deque<sc_core::sc_event> callers_;  ///< What wakes each of their threads.
    std::vector<sc_core::sc_event*> idle_callers_;

    const Transaction* requesting_ = nullptr;
    Time request_ends_at_;
};

}  // namespace tracefab
