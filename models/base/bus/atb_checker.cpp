#include "tracefab/base/bus/atb_checker.hpp"

#include <string_view>

#include "tracefab/base/reporting.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {
namespace {

std::string_view meaning_of(AtbFault fault) {
    switch (fault) {
        case AtbFault::TransferWhileNotReady: return "a transfer while ready was low";
        case AtbFault::TwoTransfersOnOneEdge: return "two transfers on one edge";
        case AtbFault::TransferBetweenEdges: return "a transfer between clock edges";
        case AtbFault::EmptyTransfer: return "a transfer of no bytes";
        case AtbFault::TransferTooWide: return "a transfer wider than the bus";
        case AtbFault::ReservedId: return "a transfer with a reserved ID";
        case AtbFault::AcknowledgeWithoutRequest: return "a flush acknowledged with no request";
        case AtbFault::RequestWhileOneIsOut: return "a flush requested while another was unanswered";
        case AtbFault::ReadyWhileHigh: return "ready raised while it was high";
        case AtbFault::WrongDirection: break;
    }
    return "a phase sent in the wrong direction";
}

}  // namespace

std::string describe(const AtbViolation& violation) {
    return "at " + std::to_string(violation.time.count()) + " ps: " + std::string(meaning_of(violation.fault));
}

AtbChecker::AtbChecker(const sc_core::sc_module_name& name, ClockDomain& clock, unsigned width)
    : sc_module(name), clock_(clock), width_bytes_(width / 8) {
    require_allowed(this->name(), atb_width("width", {}), width);
}

tlm::tlm_sync_enum AtbChecker::pass_forward(Beat& beat, AtbPhase phase) {
    clock_.scheduler().settle();
    if (phase == AtbPhase::Transfer) {
        return pass_transfer(beat);
    }
    if (!expect(phase == AtbPhase::FlushDone, AtbFault::WrongDirection)) {
        return tlm::TLM_COMPLETED;
    }
    expect(flush_requested_at_ < now(), AtbFault::AcknowledgeWithoutRequest);
    flush_requested_at_ = Time::never();
    return out.forward(beat, phase);
}

tlm::tlm_sync_enum AtbChecker::pass_transfer(Beat& beat) {
    expect(last_transfer_at_ != now(), AtbFault::TwoTransfersOnOneEdge);
    last_transfer_at_ = now();
    expect(clock_.time_of(clock_.cycle()) == now(), AtbFault::TransferBetweenEdges);
    expect(beat.size() != 0, AtbFault::EmptyTransfer);
    expect(beat.size() <= width_bytes_, AtbFault::TransferTooWide);
    expect(is_source_id(beat.id) || beat.id == trigger_id || beat.id == flush_id, AtbFault::ReservedId);
    if (!expect(now() >= ready_from_, AtbFault::TransferWhileNotReady) || beat.size() > Beat::widest) {
        return ready_from_ == Time::never() ? tlm::TLM_ACCEPTED : tlm::TLM_COMPLETED;
    }
    const tlm::tlm_sync_enum answer = out.forward(beat, AtbPhase::Transfer);
    if (answer != tlm::TLM_COMPLETED) {
        ready_from_ = Time::never();
    }
    return answer;
}

tlm::tlm_sync_enum AtbChecker::pass_backward(Beat& beat, AtbPhase phase) {
    clock_.scheduler().settle();
    if (!expect(phase != AtbPhase::Transfer && phase != AtbPhase::FlushDone, AtbFault::WrongDirection)) {
        return tlm::TLM_COMPLETED;
    }
    if (phase == AtbPhase::Ready) {
        expect(ready_from_ == Time::never(), AtbFault::ReadyWhileHigh);
        ready_from_ = now() + Time{1};
    } else if (phase == AtbPhase::FlushRequest) {
        expect(flush_requested_at_ == Time::never(), AtbFault::RequestWhileOneIsOut);
        flush_requested_at_ = now();
    }
    return in.backward(beat, phase);
}

bool AtbChecker::expect(bool holds, AtbFault fault) {
    if (!holds && violations_.size() < most_kept) {
        violations_.push_back({now(), fault});
        reporting::send(sc_core::SC_WARNING, reporting::atb_violation, clock_.scheduler(), *this, meaning_of(fault));
    }
    return holds;
}

}  // namespace tracefab
