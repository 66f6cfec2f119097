#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>

#include "tracefab/base/component.hpp"
#include "tracefab/system/axi_responder.hpp"

namespace tracefab {

/// Turns AXI bursts into blocking transports of the TLM-2.0 base protocol, one at a time, for a user's own bus or
/// memory. It has a thread, since that target may wait.
class AxiToTlm final : public Component {
public:
    using SC_CURRENT_USER_MODULE = AxiToTlm;

    AxiToTlm(const sc_core::sc_module_name& name, ClockDomain& clock);

    AxiTarget& axi() { return responder_.port; }
    tlm_utils::simple_initiator_socket<AxiToTlm> socket{"socket"};

    void list_waits(std::vector<Wait>& waits) const override;

private:
    Cycle tick(Cycle cycle) override { return responder_.tick(cycle); }
    void forward_bursts();
    bool peek(Address address, std::span<std::uint8_t> bytes);

    AxiResponder responder_;
    std::deque<AxiBurst> waiting_;
    Time called_at_;
    sc_core::sc_event arrived_;
    tlm::tlm_generic_payload access_;
};

}  // namespace tracefab
