#include "tracefab/base/registers/integration.hpp"

#include <algorithm>

#include "tracefab/base/management.hpp"

namespace tracefab {
namespace {

/// Null if the socket is not a component's.
Component* component_with(const sc_core::sc_object* socket) {
    return socket != nullptr ? dynamic_cast<Component*>(socket->get_parent_object()) : nullptr;
}

template <class Port>
unsigned number_among_ports(const Component& owner, const Port& port) {
    const std::vector<const Port*> all = owner.ports<Port>();
    return static_cast<unsigned>(std::ranges::find(all, &port) - all.begin());
}

}  // namespace

bool is_in_integration_mode(const RegisterFile& registers) {
    return management::integration_mode.is_set(registers[management::itctrl]);
}

AtbIntegration::AtbIntegration(const Component& owner, RegisterFile& file,
                               std::span<const IntegrationRegister> registers)
    : sc_object("integration"), owner_(owner), file_(file) {
    for (const IntegrationRegister& one : registers) {
        add(one);
    }
}

void AtbIntegration::add(const IntegrationRegister& one) {
    registers_.push_back(one);
    file_.add(one.declaration).value([this, one] { return is_in_integration_mode(file_) ? sense(one) : 0; });
}

bool AtbIntegration::is_valid(const AtbInput& input) {
    const auto* output =
        input.connected() ? dynamic_cast<const AtbOutput*>(input.get_base_port().get_interface()) : nullptr;
    Component* sender = component_with(output);
    if (sender == nullptr) {
        return false;
    }
    if (sender->registers() == nullptr) {
        return std::ranges::any_of(sender->ports<AtbInput>(), [](const AtbInput* each) { return is_valid(*each); });
    }
    return std::ranges::any_of(sender->ports<AtbIntegration>(),
                               [output](const AtbIntegration* pins) { return pins->drives_valid(*output); });
}

bool AtbIntegration::is_ready(const AtbOutput& output) {
    const auto* input = output.connected() ? dynamic_cast<const AtbInput*>(output.get_interface(0)) : nullptr;
    Component* receiver = component_with(input);
    if (receiver == nullptr) {
        return false;
    }
    if (receiver->registers() == nullptr) {
        std::vector<const AtbOutput*> onward = receiver->ports<AtbOutput>();
        std::erase_if(onward, [](const AtbOutput* each) { return !each->connected(); });
        return !onward.empty() && std::ranges::all_of(onward, [](const AtbOutput* each) { return is_ready(*each); });
    }
    return std::ranges::any_of(receiver->ports<AtbIntegration>(),
                               [input](const AtbIntegration* pins) { return pins->drives_ready(*input); });
}

bool AtbIntegration::drives_valid(const AtbOutput& output) const {
    const unsigned number = number_among_ports(owner_, output);
    return is_in_integration_mode(file_) && std::ranges::any_of(registers_, [&](const IntegrationRegister& one) {
               return (file_[one.declaration] & one.drives_valid.at(number)) != 0;
           });
}

bool AtbIntegration::drives_ready(const AtbInput& input) const {
    return is_in_integration_mode(file_) && is_selected(input) &&
           std::ranges::any_of(registers_, [this](const IntegrationRegister& one) {
               return (file_[one.declaration] & one.drives_ready) != 0;
           });
}

bool AtbIntegration::is_selected(const AtbInput& input) const {
    return !selects || selects(number_among_ports(owner_, input));
}

std::uint32_t AtbIntegration::sense(const IntegrationRegister& one) const {
    std::uint32_t value = 0;
    for (const AtbInput* input : owner_.ports<AtbInput>()) {
        value |= is_selected(*input) && is_valid(*input) ? one.senses_valid : 0;
    }
    for (const AtbOutput* output : owner_.ports<AtbOutput>()) {
        value |= is_ready(*output) ? one.senses_ready.at(number_among_ports(owner_, *output)) : 0;
    }
    return value;
}

}  // namespace tracefab
