#include "tracefab/base/power/isolation.hpp"

#include <algorithm>

namespace tracefab {

Isolation::Side::Side(Isolation& isolation, Clocked& clocked)
    : owner(clocked),
      wakes_that_counted(clocked.never_if_all_wakes_count_),
      stand_in(
          clocked.clock(), [this, &isolation](Cycle cycle) { return isolation.tick(*this, cycle); }, clocked.sway()) {}

Isolation::Isolation(Component& component) : component_(component) {
    for (AtbInput* input : component.own_ports<AtbInput>()) {
        side_of(input->owner()).inputs.push_back(input);
    }
    for (AtbOutput* output : component.own_ports<AtbOutput>()) {
        side_of(output->owner()).outputs.push_back(output);
    }
}

Isolation::Side& Isolation::side_of(Clocked& owner) {
    const auto known = std::ranges::find(sides_, &owner, [](const Side& side) { return &side.owner; });
    return known != sides_.end() ? *known : sides_.emplace_back(*this, owner);
}

void Isolation::begin() {
    for (Side& side : sides_) {
        side.owner.never_if_all_wakes_count_ = Clocked::asleep;
        side.owner.hand_ticks_to(&side.stand_in);
    }
}

void Isolation::end() {
    for (Side& side : sides_) {
        side.owner.never_if_all_wakes_count_ = side.wakes_that_counted;
        side.owner.hand_ticks_to(nullptr);
        std::ranges::for_each(side.outputs, &AtbOutput::rouse);
    }
}

Cycle Isolation::tick(Side& side, Cycle cycle) {
    if (!component_.is_off()) {
        return Clocked::asleep;
    }
    const Outage& outage = *component_.outage_;
    Cycle next = &side.owner == &component_ ? component_.tick_while_off(cycle) : Clocked::asleep;
    for (AtbInput* input : side.inputs) {
        if (outage.atb_in == Outage::AtbIn::Stall) {
            break;
        }
        if (input->due() <= cycle) {
            component_.lose(input->front()->names, outage.loss);
            input->pop();
        }
        next = std::min(next, input->due());
    }
    for (AtbOutput* output : side.outputs) {
        output->take_sync_request();
        if (output->flush_requested() && outage.atb_flush == Outage::AtbFlush::Acknowledge) {
            output->acknowledge_flush();
        }
        output->rest_until(Cycle::never(), cycle);
    }
    return next;
}

}  // namespace tracefab
