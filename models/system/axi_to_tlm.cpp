#include "tracefab/system/axi_to_tlm.hpp"

#include <algorithm>

#include "tracefab/base/payload.hpp"

namespace tracefab {

AxiToTlm::AxiToTlm(const sc_core::sc_module_name& name, ClockDomain& clock)
    : Component(name, clock),
      responder_(
          "axi", *this, [this](Address address, std::span<std::uint8_t> bytes) { return peek(address, bytes); },
          [this](const AxiBurst& burst, Cycle /*edge*/) {
              waiting_.push_back(burst);
              scheduler().notify(arrived_);
          }) {
    SC_THREAD(forward_bursts);
}

void AxiToTlm::forward_bursts() {
    while (true) {
        while (waiting_.empty()) {
            wait(arrived_);
        }
        AxiBurst& burst = waiting_.front();
        prepare(access_, burst.is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, burst.address, burst.bytes());
        called_at_ = scheduler().kernel_time();
        sc_core::sc_time delay;
        socket->b_transport(access_, delay);
        wait(delay);
        scheduler().settle();
        if (!access_.is_response_ok()) {
            const bool unmapped = access_.get_response_status() == tlm::TLM_ADDRESS_ERROR_RESPONSE;
            burst.response = unmapped ? AxiResponse::DecodeError : AxiResponse::SlaveError;
        }
        responder_.respond(burst, next_cycle());
        waiting_.pop_front();
        wake();
    }
}

void AxiToTlm::list_waits(std::vector<Wait>& waits) const {
    responder_.list_waits(waits, clock().cycle(), now());
    for (const AxiChannel reply : {AxiChannel::WriteResponse, AxiChannel::ReadData}) {
        if (std::ranges::count(waiting_, reply == AxiChannel::WriteResponse, &AxiBurst::is_write) != 0) {
            waits.push_back({responder_.port.sending(reply),
                             Cause::because(Cause::Kind::Outside, "its target has not answered", called_at_)});
        }
    }
}

bool AxiToTlm::peek(Address address, std::span<std::uint8_t> bytes) {
    tlm::tlm_generic_payload access;
    prepare(access, tlm::TLM_READ_COMMAND, address, bytes);
    return socket->transport_dbg(access) == bytes.size();
}

}  // namespace tracefab
