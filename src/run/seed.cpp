#include "run/seed.hpp"

#include <algorithm>

#include "workload/generate/generate.hpp"

namespace tracefab {

void apply_seed(std::uint32_t seed, PlatformDescription& platform) {
    for (ComponentDescription& component : platform.components) {
        component.set_parameter("seed",
                                static_cast<std::uint32_t>(component.find_parameter("seed").value_or(0) + seed));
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
