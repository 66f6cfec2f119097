#include "platform/component_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>

#include "host/input_error.hpp"

namespace tracefab {
namespace {

using Fault = std::optional<std::string>;

Fault fault_of_ports(const PortGroup& ports, const ParameterValues& parameters) {
    const auto lacks = [&](std::string_view name) { return find_value(parameters, name) == nullptr; };
    if (ports.exists() && !ports.is_axi() && lacks(ports.width_parameter)) {
        return fmt::format(R"(has no parameter "{}" for the width of its port "{}")", ports.width_parameter,
                           ports.name);
    }
    if (!ports.count_parameter.empty() && lacks(ports.count_parameter)) {
        return fmt::format(R"(has no parameter "{}" to count its ports "{}")", ports.count_parameter, ports.name);
    }
    return std::nullopt;
}

Fault fault_of_role(const ComponentType& type) {
    if (!type.makes_trace() && !type.inputs.exists()) {
        return "has no .inputs";
    }
    if (type.role != Role::Sink && !type.outputs.exists()) {
        return "has no .outputs";
    }
    if (type.role != Role::Link && type.base != Base::Required && !type.has_system_registers) {
        return "is a source or a sink, which software must start; give it Base::Required";
    }
    if (type.base != Base::None && type.driver.make == nullptr) {
        return "has registers but no .driver; give it os::driver<os::Device> if there is nothing to program";
    }
    if (type.driver.make != nullptr && type.base == Base::None && !type.has_system_registers) {
        return "has a .driver but no .base at which that could reach it";
    }
    if (type.driver.role != type.role) {
        return "has a .driver for another .role; derive it from os::SourceDriver, os::Device or os::Sink to suit";
    }
    if ((type.role == Role::Sink) != (type.store != Store::None)) {
        return "needs a .store if it is a sink, and none otherwise";
    }
    if ((type.store == Store::Memory) != (type.outputs.exists() && type.outputs.is_axi())) {
        return "needs axi_master as its .outputs if its .store is memory, and not otherwise";
    }
    if (type.role == Role::Source && type.traces == nullptr) {
        return "does not say which instruction set it .traces";
    }
    return std::nullopt;
}

Fault fault_of(const ComponentType& type, ComponentTypes earlier) {
    if (type.name.empty() ||
        type.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
        return "needs a .name of small letters, digits and underscores";
    }
    for (const ComponentType& other : earlier) {
        if (other.name == type.name) {
            return "is in the table twice";
        }
        if (other.role == type.role && other.is_core_cti == type.is_core_cti && !type.is_on_trace_path()) {
            return "must be a source, a link or a sink";
        }
    }
    if (type.model.build == nullptr || type.model.defaults == nullptr) {
        return "has no .model";
    }
    const ParameterValues parameters = type.model.defaults();
    const Fault fault = fault_of_ports(type.inputs, parameters);
    return fault ? fault : fault_of_ports(type.outputs, parameters);
}

}  // namespace

const ComponentType& first_type(ComponentTypes types, Role role) {
    return *std::ranges::find(types, role, &ComponentType::role);
}

void check_types(ComponentTypes types) {
    for (std::size_t index = 0; index < types.size(); ++index) {
        const ComponentType& type = types[index];
        Fault fault = fault_of(type, types.first(index));
        if (!fault && type.is_on_trace_path()) {
            fault = fault_of_role(type);
        }
        if (fault) {
            throw InputError("the table of types", fmt::format(R"("{}" {})", type.name, *fault));
        }
    }
}

}  // namespace tracefab
