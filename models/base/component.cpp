#include "tracefab/base/component.hpp"

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/power/isolation.hpp"
#include "tracefab/base/reporting.hpp"

namespace tracefab {

Component::Component(const sc_core::sc_module_name& name, ClockDomain& clock, Sway sway)
    : sc_module(name), Clocked(clock, sway) {}

Component::~Component() = default;

void Component::attach(Ledger& ledger) {
    ledger_ = &ledger;
    for (const Observable* part : self_and_ports()) {
        ledger.add_holder(name(), *part);
    }
}

const Component::AtbPorts& Component::atb_ports() const {
    if (!atb_ports_) {
        atb_ports_ = {ports<AtbInput>(), ports<AtbOutput>()};
    }
    return *atb_ports_;
}

void Component::list_waits(std::vector<Wait>& waits) const {
    const auto& inputs = atb_ports().inputs;
    for (const AtbOutput* out : atb_ports().outputs) {
        add_wait(waits, {this, "send trace"}, out->back_pressure());
        for (const AtbInput* in : inputs) {
            add_wait(waits, in->taking(), out->back_pressure());
        }
        if (out->flush_requested()) {
            add_wait(waits, out->answering_flush(), out->back_pressure());
            for (const AtbInput* in : inputs) {
                add_wait(waits, out->answering_flush(), in->open_flush());
            }
        }
    }
}

std::vector<Counter> Component::counters() const {
    std::vector<Counter> counters;
    for (const Observable* part : self_and_ports()) {
        part->list_counters(counters);
    }
    return counters;
}

void Component::lose_all(std::span<const ByteRange> ranges, Loss cause) const {
    for (const ByteRange& range : ranges) {
        lose(range, cause);
    }
}

void Component::report_loss(Loss cause) const {
    noted_losses_[raw(cause)] = true;
    reporting::send(sc_core::SC_INFO, reporting::type_of(cause), scheduler(), *this,
                    std::string("trace lost: ").append(loss_causes[raw(cause)].meaning));
}

std::vector<const Observable*> Component::self_and_ports() const {
    std::vector<const Observable*> parts = ports<Observable>();
    std::erase_if(parts, [](const Observable* part) { return dynamic_cast<const Component*>(part) != nullptr; });
    parts.insert(parts.begin(), this);
    return parts;
}

}  // namespace tracefab
