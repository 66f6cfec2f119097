#include "tracefab/system/cti.hpp"

#include <array>
#include <bit>
#include <string>
#include <utility>

#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/integration.hpp"

namespace tracefab {
namespace {

template <class Pins, class Test>
PortSet pins_that(Pins& pins, Test test) {
    PortSet found = 0;
    for (unsigned number = 0; number < pins.size(); ++number) {
        found |= std::invoke(test, pins[number]) ? port_bit(number) : 0;
    }
    return found;
}

}  // namespace

ParameterTable<CtiParams> CtiParams::table() {
    static constexpr std::array entries{parameter<CtiParams, &CtiParams::part>({.name = "part",
                                                                                .unit = Unit::Hex,
                                                                                .max = management::part_number.mask(),
                                                                                .basis = Basis::Documented,
                                                                                .meaning = "Part number"})};
    return entries;
}

Cti::Cti(const sc_core::sc_module_name& name, const CtiParams& params, ClockDomain& clock) : Component(name, clock) {
    add_pins();
    add_control_registers();
    add_status_registers();
    management::add_all(registers_,
                        {.part = checked(this->name(), params).part,
                         .devtype = cti::device_type,
                         .devid = cti::trigger_count.of(cti::triggers) | cti::channel_count.of(cti::channels)});
}

void Cti::join_in_matrix(std::span<Cti* const> all) {
    for (Cti* from : all) {
        for (Cti* to : all) {
            for (unsigned channel = 0; from != to && channel < cti::channels; ++channel) {
                from->to_matrix_[channel].connect(to->from_matrix_[channel]);
            }
        }
    }
}

void Cti::add_pins() {
    for (unsigned number = 0; number < cti::triggers; ++number) {
        inputs_.emplace_back("in" + std::to_string(number), interface_);
        outputs_.emplace_back("out" + std::to_string(number), interface_,
                              [this, number] { return (trigger_levels() & port_bit(number)) != 0; });
    }
    for (unsigned number = 0; number < cti::channels; ++number) {
        from_matrix_.emplace_back("chin" + std::to_string(number), interface_);
        to_matrix_.emplace_back("chout" + std::to_string(number), interface_,
                                [this, number] { return (channel_levels() & port_bit(number)) != 0; });
    }
}

void Cti::add_control_registers() {
    for (const Register& mapping : {cti::control, cti::inen}) {
        registers_.add(mapping).on_write([this](std::uint32_t /*value*/) { watch_sources(); });
    }
    registers_.add(cti::intack).on_write([this](PortSet outputs) { unacknowledged_ &= ~outputs; });
    registers_.add(cti::appset).on_write([this](PortSet raised) {
        registers_[cti::appset] |= cti::all_channels.of(raised);
        watch_sources();
    });
    registers_.add(cti::appclear).on_write([this](PortSet lowered) { registers_[cti::appset] &= ~lowered; });
    registers_.add(cti::apppulse).on_write([this](PortSet pulsed) {
        interface_.begin_use();
        pulsed_channels_ |= cti::all_channels.of(pulsed);
    });
    for (const Register& plain : {cti::outen, cti::gate, cti::asicctl}) {
        registers_.add(plain);
    }
    for (const Register& driver : {cti::itchout, cti::ittrigout}) {
        registers_.add(driver).on_write([this](std::uint32_t /*value*/) { interface_.begin_use(); });
    }
}

// Pins in use end the model's batches, so a CTI that is enabled but maps nothing, as Linux leaves it, uses none.
void Cti::watch_sources() {
    if (!cti::enable.is_set(registers_[cti::control])) {
        return;
    }
    if (registers_[cti::appset] != 0) {
        interface_.begin_use();
    }
    for (unsigned number = 0; number < cti::triggers; ++number) {
        if (registers_[cti::inen[number]] != 0) {
            interface_.begin_use();
            inputs_[number].listen();
        }
    }
}

void Cti::add_status_registers() {
    const auto add_sensors = [this](const Register& status, const Register& test, std::deque<TriggerInput>& pins) {
        const auto levels = [&pins] { return pins_that(pins, &TriggerInput::level); };
        registers_.add(status).value(levels);
        registers_.add(test).value([this, levels] { return is_in_integration_mode(registers_) ? levels() : 0; });
    };
    add_sensors(cti::triginstatus, cti::ittrigin, inputs_);
    add_sensors(cti::chinstatus, cti::itchin, from_matrix_);
    registers_.add(cti::trigoutstatus).value([this] { return trigger_levels(); });
    registers_.add(cti::choutstatus).value([this] { return channel_levels(); });
}

PortSet Cti::trigger_levels() const {
    return is_in_integration_mode(registers_) ? registers_[cti::ittrigout] : raised_triggers_ | unacknowledged_;
}

PortSet Cti::channel_levels() const {
    return is_in_integration_mode(registers_) ? registers_[cti::itchout] : sent_channels_;
}

PortSet Cti::channels_raised_by(PortSet triggers) const {
    PortSet channels = 0;
    for_each_port(triggers, [&](unsigned number) { channels |= registers_[cti::inen[number]]; });
    return channels;
}

PortSet Cti::triggers_raised_by(PortSet channels) const {
    PortSet triggers = 0;
    for (unsigned number = 0; number < cti::triggers; ++number) {
        triggers |= (registers_[cti::outen[number]] & channels) != 0 ? port_bit(number) : 0;
    }
    return triggers;
}

Cycle Cti::tick(Cycle cycle) {
    if (!interface_.in_use) {
        return asleep;
    }
    const PortSet pulsed = std::exchange(pulsed_channels_, 0);
    const PortSet own =
        channels_raised_by(pins_that(inputs_, &TriggerInput::sample)) | registers_[cti::appset] | pulsed;
    const PortSet others = pins_that(from_matrix_, &TriggerInput::sample);
    const bool maps = cti::enable.is_set(registers_[cti::control]) && !is_in_integration_mode(registers_);
    const PortSet raised = maps ? triggers_raised_by(own | others) : 0;

    sent_channels_ = maps ? own & registers_[cti::gate] : 0;
    triggers_ += std::popcount(raised & ~raised_triggers_);
    raised_triggers_ = raised;
    // A sink or a trace unit acknowledges by itself. Any other output stands for an interrupt, which software must
    // acknowledge.
    unacknowledged_ |= raised & ~pins_that(outputs_, &TriggerOutput::connected);
    for (std::deque<TriggerOutput>* pins : {&outputs_, &to_matrix_}) {
        for (TriggerOutput& pin : *pins) {
            pin.publish();
        }
    }
    return pulsed != 0 ? cycle + one_cycle : asleep;
}

void Cti::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"triggers", triggers_, "Times that a trigger output was raised"});
}

}  // namespace tracefab
