#pragma once

#include <memory>

#include "catalogue/installation.hpp"
#include "run/run_config.hpp"
#include "software/software.hpp"

namespace tracefab {

PlatformDescription load_chosen_platform(const RunConfig& config, const Installation& installation);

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
