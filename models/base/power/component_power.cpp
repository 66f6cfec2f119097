// What every component does about reset and power.
#include "tracefab/base/bus/axi.hpp"
#include "tracefab/base/bus/triggers.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/power/isolation.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

void Component::reset_for(Loss cause) {
    settle();
    if (RegisterFile* file = registers()) {
        file->reset();
        last_reset_ = cause;
    }
    on_reset(cause);
    for (AtbInput* input : own_ports<AtbInput>()) {
        for (const ByteRange& names : input->reset()) {
            lose(names, cause);
        }
        input->owner().wake();
    }
    for (AtbOutput* output : own_ports<AtbOutput>()) {
        output->reset();
    }
    std::ranges::for_each(own_ports<TriggerInput>(), &TriggerInput::reset);
    std::ranges::for_each(own_ports<TriggerOutput>(), &TriggerOutput::reset);
    wake();
}

void Component::power_down(const Outage& outage) {
    if (is_off()) {
        return;
    }
    settle();
    outage_ = outage;
    off_since_ = now();
    reset_for(outage.loss);
    if (RegisterFile* file = registers()) {
        file->set_outage(&*outage_);
    }
    if (!isolation_) {
        isolation_ = std::make_unique<Isolation>(*this);
    }
    isolation_->begin();
}

void Component::power_up() {
    if (!is_off()) {
        return;
    }
    settle();
    if (RegisterFile* file = registers()) {
        file->set_outage(nullptr);
    }
    // Its time begins now. What has waited at its ports meanwhile stays, as do the registers that were spared.
    on_reset(std::exchange(outage_, std::nullopt)->loss);
    isolation_->end();
    wake();
}

Loss Component::cause_behind(Loss cause) const {
    const bool follows_from_settings = cause == Loss::SinkStopped || cause == Loss::PortClosed;
    return follows_from_settings && const_cast<Component*>(this)->registers()->has_lost_settings() ? *last_reset_
                                                                                                   : cause;
}

std::optional<Cause> Component::standstill_of(const ClockDomain& part_clock) const {
    if (part_clock.is_stopped()) {
        return Cause::for_want_of(part_clock);
    }
    return is_off() ? std::optional(Cause::switched_off(outage_->reason, off_since_)) : std::nullopt;
}

void Component::list_all_waits(std::vector<Wait>& waits) const {
    const std::size_t first = waits.size();
    if (!is_off()) {
        list_waits(waits);
    }
    if (clock().is_stopped()) {
        for (Wait& wait : std::span(waits).subspan(first)) {
            wait.cause = Cause::for_want_of(clock());
        }
    }
    list_port_standstills(waits);
    if (const RegisterFile* file = is_off() ? const_cast<Component*>(this)->registers() : nullptr) {
        add_wait(waits, {this, "answer a register access"}, file->unanswered_access());
    }
}

void Component::list_port_standstills(std::vector<Wait>& waits) const {
    for (const AtbInput* input : atb_ports().inputs) {
        const ClockDomain& port_clock = input->owner().clock();
        if (input->holds_up_sender() &&
            (port_clock.is_stopped() || (is_off() && outage_->atb_in == Outage::AtbIn::Stall))) {
            add_wait(waits, input->taking(), standstill_of(port_clock));
        }
    }
    for (const AtbOutput* output : atb_ports().outputs) {
        if (output->is_asked_to_flush() &&
            (output->clock().is_stopped() || (is_off() && outage_->atb_flush == Outage::AtbFlush::Ignore))) {
            add_wait(waits, output->answering_flush(), standstill_of(output->clock()));
        }
    }
    if (!clock().is_stopped()) {
        return;
    }
    using enum AxiChannel;
    for (const AxiTarget* port : ports<AxiTarget>()) {
        for (const auto& [request, reply] :
             {std::pair{WriteAddress, WriteResponse}, {WriteData, WriteResponse}, {ReadAddress, ReadData}}) {
            if (!port->empty(request)) {
                add_wait(waits, port->taking(request), standstill_of(clock()));
                add_wait(waits, port->sending(reply), standstill_of(clock()));
            }
        }
    }
}

}  // namespace tracefab
