// The reference page of every type of component, made from the declarations.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/settings.hpp"
#include "platform/component_type.hpp"

namespace tracefab {

class Scheduler;

/// Parameters of something that is not a component: {"driver", "...", values_of(DriverParams{})}.
struct ExtraParameters {
    std::string_view owner;
    std::string_view meaning;
    ParameterValues defaults;
};

/// Markdown. It makes and destroys one component of each type, so call it in place of a simulation.
std::string reference_markdown(Scheduler& scheduler, ComponentTypes types, std::span<const ExtraParameters> extras);

}  // namespace tracefab
