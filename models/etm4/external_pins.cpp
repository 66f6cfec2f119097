#include "tracefab/etm4/external_pins.hpp"

#include <string>
#include <utility>

#include "tracefab/etm4/ete_registers.hpp"

namespace tracefab::etm4 {

ExternalPins::ExternalPins(Clocked& owner) : interface_{owner} {
    for (unsigned number = 0; number < count; ++number) {
        inputs_.emplace_back("extin" + std::to_string(number), interface_);
        outputs_.emplace_back("extout" + std::to_string(number), interface_,
                              [this, number] { return Field{number}.is_set(state_.high); });
    }
}

std::uint32_t ExternalPins::wired_events() const {
    std::uint32_t wired = 0;
    for (unsigned number = 0; number < count; ++number) {
        wired |= Field{number}.when(outputs_[number].connected());
    }
    return wired;
}

void ExternalPins::select_inputs(const RegisterFile& registers, bool is_ete) {
    for (unsigned number = 0; number < count; ++number) {
        state_.selected[number] =
            is_ete ? ete::selected_event.get(registers[ete::extinselr[number]]) - ete::first_cti_event
                   : selected_input[number].get(registers[extinselr]);
        inputs_[number].take_rise();
    }
}

Signals ExternalPins::sample() {
    std::array<bool, count> is_high{};
    for (unsigned number = 0; number < count; ++number) {
        is_high[number] = inputs_[number].sample();
    }
    std::uint32_t active = 0;
    for (unsigned number = 0; number < count; ++number) {
        active |= Field{number}.when(state_.selected[number] < count && is_high[state_.selected[number]]);
    }
    return external_inputs.of(active);
}

void ExternalPins::drive() {
    state_.high = std::exchange(state_.pending, 0);
    // A CTI that software has left alone is not woken.
    if (interface_.in_use) {
        for (TriggerOutput& pin : outputs_) {
            pin.publish();
        }
    }
}

}  // namespace tracefab::etm4
