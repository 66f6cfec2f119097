#include "platform/description/description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace tracefab {

std::optional<std::uint64_t> ComponentDescription::find_parameter(std::string_view parameter_name) const {
    for (const ParameterValue& entry : parameters) {
        if (entry.info->name == parameter_name) {
            return entry.value;
        }
    }
    return std::nullopt;
}

std::uint64_t ComponentDescription::parameter(std::string_view parameter_name) const {
    if (const std::optional<std::uint64_t> value = find_parameter(parameter_name)) {
        return *value;
    }
    throw std::logic_error(fmt::format("type {} has no parameter {}", type->name, parameter_name));
}

void ComponentDescription::set_parameter(std::string_view parameter_name, std::uint64_t value) {
    for (ParameterValue& entry : parameters) {
        entry.value = entry.info->name == parameter_name ? value : entry.value;
    }
}

std::string ComponentDescription::old_linux_name() const {
    return base && !type->linux_name.empty() ? fmt::format("{:x}.{}", raw(*base), type->linux_name) : "";
}

const ComponentDescription* PlatformDescription::find(std::string_view component_name) const {
    const bool old_style = component_name.find('.') != std::string_view::npos;
    for (const ComponentDescription& component : components) {
        if (old_style ? component.old_linux_name() == component_name : component.name == component_name) {
            return &component;
        }
    }
    return nullptr;
}

std::vector<const ComponentDescription*> PlatformDescription::with_role(Role role) const {
    std::vector<const ComponentDescription*> found;
    for (const ComponentDescription& component : components) {
        if (component.type->role == role) {
            found.push_back(&component);
        }
    }
    std::stable_sort(found.begin(), found.end(),
                     [](const auto* one, const auto* other) { return one->cpu < other->cpu; });
    return found;
}

const ComponentDescription* PlatformDescription::first(Role role) const {
    for (const ComponentDescription& component : components) {
        if (component.type->role == role) {
            return &component;
        }
    }
    return nullptr;
}

const ComponentDescription* PlatformDescription::source_of(CpuId cpu) const {
    for (const ComponentDescription& component : components) {
        if (component.type->role == Role::Source && component.cpu == cpu) {
            return &component;
        }
    }
    return nullptr;
}

std::vector<std::string> port_names(const ComponentDescription& component, const PortGroup& ports) {
    if (ports.name.empty()) {
        return {};
    }
    const std::uint64_t count =
        ports.count_parameter.empty() ? ports.count : component.parameter(ports.count_parameter);
    if (count == 0) {
        return {std::string(ports.name)};
    }
    std::vector<std::string> names;
    for (std::uint64_t number = 0; number < count; ++number) {
        names.push_back(fmt::format("{}{}", ports.name, number));
    }
    return names;
}

}  // namespace tracefab
