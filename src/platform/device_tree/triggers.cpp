#include "platform/device_tree/triggers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tracefab/system/cti_registers.hpp"

namespace tracefab::dt {
namespace {

/// A value of `arm,trig-in-types` or `arm,trig-out-types`.
struct SignalType {
    std::uint32_t number;
    std::string_view pin;
};

constexpr SignalType sink_signals[]{{12, "full"}, {13, "acqcomp"}, {15, "flushin"}, {16, "trigin"}};

/// `side` is the CTI's: "in" or "out".
void wire_side(Device& interface, const Node& connection, std::string_view side, const Device& sink, Fabric& fabric) {
    const TriggerPins& pins = sink.type().triggers;
    const std::span<const std::string_view> fitting = side == "in" ? pins.outputs : pins.inputs;
    const Cells signals = connection.cells(fmt::format("arm,trig-{}-sigs", side));
    const Cells types = connection.cells(fmt::format("arm,trig-{}-types", side));
    for (std::size_t index = 0; index < signals.size(); ++index) {
        const SignalType* type =
            std::ranges::find(sink_signals, index < types.size() ? types[index] : 0, &SignalType::number);
        const std::string own = fmt::format("{}.{}{}", interface.name, side, signals[index]);
        if (type == std::end(sink_signals) || std::ranges::count(fitting, type->pin) == 0 ||
            signals[index] >= cti::triggers) {
            fabric.warnings.push_back(fmt::format("the trigger between {} and {} is not modelled", own, sink.name));
            continue;
        }
        const std::string other = fmt::format("{}.{}", sink.name, type->pin);
        interface.triggers.push_back(side == "in" ? Wire{other, own} : Wire{own, other});
    }
}

}  // namespace

void wire_triggers(Fabric& fabric) {
    for (Device& device : fabric.devices) {
        if (!device.has_role(Role::Trigger) || !device.is_kept()) {
            continue;
        }
        for (const Node* connection : device.node->children) {
            const auto sink =
                std::ranges::find(fabric.devices, connection->reference("arm,cs-dev-assoc"), &Device::node);
            if (sink != fabric.devices.end() && sink->is_kept() && sink->is_sink()) {
                wire_side(device, *connection, "in", *sink, fabric);
                wire_side(device, *connection, "out", *sink, fabric);
            }
        }
        if (device.triggers.empty()) {
            device.absence = "is a CTI with no wire to a sink";
        }
    }
}

}  // namespace tracefab::dt
