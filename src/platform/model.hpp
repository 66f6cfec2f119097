// From a component's class and its struct of parameters to the `model` of its type.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>

#include "platform/description/description.hpp"
#include "tracefab/base/component.hpp"

namespace tracefab {

template <class Module, class Params>
std::unique_ptr<Component> build_module(const ComponentDescription& component, ClockDomain& clock,
                                        [[maybe_unused]] ClockDomain& second_clock) {
    if constexpr (std::is_constructible_v<Module, const char*, Params, ClockDomain&, ClockDomain&>) {
        return std::make_unique<Module>(component.name.c_str(), component.params<Params>(), clock, second_clock);
    } else {
        return std::make_unique<Module>(component.name.c_str(), component.params<Params>(), clock);
    }
}

template <class Params>
const ArchitectureLevel* level_in([[maybe_unused]] const ComponentDescription& component) {
    if constexpr (requires(Params params) { params.level(); }) {
        return &component.params<Params>().level();
    } else {
        return nullptr;
    }
}

template <class Params>
bool takes_histogram_in([[maybe_unused]] std::string_view parameter) {
    if constexpr (requires { Params::histograms(); }) {
        return std::ranges::count(Params::histograms(), parameter, &HistogramParameter<Params>::name) != 0;
    } else {
        return false;
    }
}

/// `Module` is made from a name, a `Params` and a clock, and perhaps a second clock.
template <class Module, class Params>
inline constexpr Model model{[] { return values_of(Params{}); }, build_module<Module, Params>, level_in<Params>,
                             takes_histogram_in<Params>};

}  // namespace tracefab
