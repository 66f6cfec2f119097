#include "platform/device_tree/triggers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "platform/device_tree/signal_types.hpp"
#include "tracefab/system/cti_registers.hpp"

namespace tracefab::dt {
namespace {

/// The one of `pins` that the signal at `index` leads to; empty if there is none.
std::string_view pin_for(const Cells& types, std::size_t index, std::span<const std::string_view> pins) {
    const std::uint32_t number = index < types.size() ? types[index] : generic_signal;
    const auto* const type = std::ranges::find(signal_types, number, &SignalType::number);
    std::size_t earlier = 0;
    for (std::size_t before = 0; before < std::min(index, types.size()); ++before) {
        earlier += types[before] == number ? 1 : 0;
    }
    for (const std::string_view pin : pins) {
        if (type != signal_types.end() && type->is_of(pin) && (pin == type->pin || earlier-- == 0)) {
            return pin;
        }
    }
    return {};
}

/// `side` is the CTI's: "in" or "out".
void wire_side(Device& interface, const Node& connection, std::string_view side, const Device& far, Fabric& fabric) {
    const TriggerPins& pins = far.type().triggers;
    const Cells signals = connection.cells(fmt::format("arm,trig-{}-sigs", side));
    const Cells types = connection.cells(fmt::format("arm,trig-{}-types", side));
    for (std::size_t index = 0; index < signals.size(); ++index) {
        const std::string_view pin = pin_for(types, index, side == "in" ? pins.outputs : pins.inputs);
        const std::string own = fmt::format("{}.{}{}", interface.name, side, signals[index]);
        if (pin.empty() || signals[index] >= cti::triggers) {
            fabric.warnings.push_back(fmt::format("the trigger between {} and {} is not modelled", own, far.name));
            continue;
        }
        const std::string other = fmt::format("{}.{}", far.name, pin);
        interface.triggers.push_back(side == "in" ? Wire{other, own} : Wire{own, other});
    }
}

void wire_as_described(Device& interface, Fabric& fabric) {
    for (const Node* connection : interface.node->children) {
        const auto far = std::ranges::find(fabric.devices, connection->reference("arm,cs-dev-assoc"), &Device::node);
        if (far != fabric.devices.end() && far->is_kept() && (far->is_sink() || far->is_source())) {
            wire_side(interface, *connection, "in", *far, fabric);
            wire_side(interface, *connection, "out", *far, fabric);
        }
    }
    if (interface.triggers.empty()) {
        interface.absence = "is a CTI with no wire to a sink or a tracer";
    }
}

}  // namespace

void wire_triggers(Fabric& fabric) {
    std::set<CpuId> unwired;
    for (const Device& device : fabric.devices) {
        if (device.is_source() && device.is_kept()) {
            unwired.insert(*device.cpu);
        }
    }
    for (Device& device : fabric.devices) {
        if (!device.has_role(Role::Trigger) || !device.is_kept()) {
            continue;
        }
        if (device.fault) {
            throw InputError(*device.fault);
        }
        if (!device.type().is_core_cti) {
            wire_as_described(device, fabric);
        } else if (unwired.erase(*device.cpu) == 0) {
            device.absence = "is the CTI of a CPU that has no tracer, or has another CTI";
        }
    }
}

}  // namespace tracefab::dt
