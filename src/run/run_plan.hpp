#pragma once

#include <memory>

#include "catalogue/installation.hpp"
#include "run/run_config.hpp"
#include "software/software.hpp"

namespace tracefab {

PlatformDescription load_chosen_platform(const RunConfig& config, const Installation& installation);

inline constexpr std::string_view why_no_seed_matters =
    "nothing here is random: that takes a workload script, a tracer that speculates, a sink with damage_every, a "
    "memory with a histogram, or an interconnect with jitter or traffic_period";

bool depends_on_seed(const RunConfig& config, const PlatformDescription& platform);

/// The software of a config that has a guest.
std::shared_ptr<guest::Guest> guest_for(const RunConfig& config, const Installation& installation);

/// A config, checked against its platform before anything runs or is written.
struct RunPlan {
    /// `chosen` is as for run().
    RunPlan(const RunConfig& config, const Installation& installation, std::shared_ptr<Software> chosen = nullptr);
    // Its parts point at each other.
    RunPlan(const RunPlan&) = delete;
    RunPlan& operator=(const RunPlan&) = delete;

    PlatformDescription platform;
    os::Plan model{platform};
    std::optional<WavePlan> waves;
    std::shared_ptr<Software> software;
};

}  // namespace tracefab
