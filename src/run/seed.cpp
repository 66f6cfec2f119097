#include "run/seed.hpp"

#include <algorithm>

#include "workload/generate/generate.hpp"

namespace tracefab {

void apply_seed(std::uint32_t seed, PlatformDescription& platform) {
    for (ComponentDescription& component : platform.components) {
        for (ParameterValue& parameter : component.parameters) {
            if (parameter.info->name == "seed") {
                parameter.value = static_cast<std::uint32_t>(parameter.value + seed);
            }
        }
    }
}

bool depends_on_seed(const RunConfig& config, const PlatformDescription& platform) {
    const auto* workload = std::get_if<std::filesystem::path>(&config.workload);
    return (workload != nullptr && is_workload_script(*workload)) ||
           std::ranges::any_of(platform.components, [](const ComponentDescription& component) {
               return component.find_parameter("seed") &&
                      (component.find_parameter("jitter") != 0U || component.find_parameter("traffic_period") != 0U);
           });
}

}  // namespace tracefab
