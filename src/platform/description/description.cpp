#include "platform/description/description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "host/lists.hpp"

namespace tracefab {

std::optional<std::uint64_t> ComponentDescription::find_parameter(std::string_view parameter_name) const {
    const ParameterValue* entry = find_value(parameters, parameter_name);
    return entry != nullptr ? std::optional(entry->value) : std::nullopt;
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

std::optional<Window> ComponentDescription::window() const {
    const WindowShape& shape = type->window;
    if (!shape.exists()) {
        return std::nullopt;
    }
    return Window{Address{parameter(shape.base_parameter)}, parameter(shape.count_parameter) * shape.block};
}

std::string ComponentDescription::old_linux_name() const {
    return base && !type->linux_name.empty() ? fmt::format("{:x}.{}", raw(*base), type->linux_name) : "";
}

const ComponentDescription* PlatformDescription::find(std::string_view component_name) const {
    const bool old_style = component_name.find('.') != std::string_view::npos;
    return first_where(components, [&](const ComponentDescription& component) {
        return old_style ? component.old_linux_name() == component_name : component.name == component_name;
    });
}

std::vector<const ComponentDescription*> PlatformDescription::with_role(Role role) const {
    std::vector<const ComponentDescription*> found;
    for (const ComponentDescription& component : components) {
        if (component.type->role == role) {
            found.push_back(&component);
        }
    }
    std::ranges::stable_sort(found, {}, &ComponentDescription::cpu);
    return found;
}

const ComponentDescription* PlatformDescription::first(Role role) const {
    return first_where(components, [role](const ComponentDescription& each) { return each.type->role == role; });
}

const ComponentDescription* PlatformDescription::source_of(CpuId cpu) const {
    return first_where(components,
                       [cpu](const auto& each) { return each.type->role == Role::Source && each.cpu == cpu; });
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
