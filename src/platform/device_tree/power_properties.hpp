#pragma once

#include <string_view>
#include <vector>

#include "platform/component_type.hpp"

namespace tracefab {

/// A switch of a component, and the property by which a device tree says the same.
struct PowerProperty {
    std::string_view parameter;
    const char* property;
};

/// A type may lack the parameter.
inline std::vector<PowerProperty> power_properties(const ComponentType& type) {
    if (type.role == Role::Source) {
        return {{"loses_context", "arm,coresight-loses-context-with-cpu"}, {"skip_power_up", "qcom,skip-power-up"}};
    }
    return {{"loses_context", "qcom,replicator-loses-context"}};
}

}  // namespace tracefab
