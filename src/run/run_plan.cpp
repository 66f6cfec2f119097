#include "run/run_plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "platform/description/load.hpp"
#include "platform/description/setting_targets.hpp"
#include "software/linux/model.hpp"
#include "software/script/script.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab {
namespace {

/// Whether a guest overrules the parameter, or has no use for it although a script has.
bool is_lost_on_guest(const Setting& exact, const PlatformDescription& platform) {
    const ComponentDescription* component = platform.find(exact.owner());
    if (component == nullptr) {
        return exact.path == "os.trap_time";
    }
    const std::string_view name = exact.parameter();
    return (component->type->role == Role::Memory && (name == "base" || name == "size")) ||
           (component->type->role == Role::Cpu && name == "ipc" && component != platform.first(Role::Cpu)) ||
           (component->type->is_etr() && name == "iommu");
}

void warn_of_lost_settings(const Settings& settings, const PlatformDescription& platform,
                           std::vector<std::string>& warnings) {
    for (const Setting& setting : settings) {
        std::vector<std::string> lost = targets_of(setting, platform);
        std::erase_if(lost, [&platform](const std::string& path) { return !is_lost_on_guest({path}, platform); });
        if (!lost.empty()) {
            warnings.push_back(fmt::format("{} {} no effect, since the guest runs on QEMU's machine",
                                           fmt::join(lost, ", "), lost.size() == 1 ? "has" : "have"));
        }
    }
}

}  // namespace

PlatformDescription load_chosen_platform(const RunConfig& config, const Installation& installation) {
    if (!config.platform) {
        throw InputError("--platform", "name a platform, such as --platform juno; `tracefab platform list` has them");
    }
    return load_platform(find_platform(*config.platform, installation.platforms(), config.platform_relative_to),
                         installation.types, config.settings, installation.platforms());
}

bool depends_on_seed(const RunConfig& config, const PlatformDescription& platform) {
    const auto* workload = std::get_if<std::filesystem::path>(&config.workload);
    return config.guest || (workload != nullptr && is_workload_script(*workload)) ||
           std::ranges::any_of(platform.components, [](const ComponentDescription& component) {
               if (const std::optional<std::uint64_t> depth = component.find_parameter("speculation_depth")) {
                   return *depth != 0;
               }
               if (const std::optional<std::uint64_t> period = component.find_parameter("damage_every")) {
                   return *period != 0;
               }
               if (component.type->role == Role::Memory) {
                   return !component.histograms.empty();
               }
               return component.find_parameter("seed") &&
                      (component.find_parameter("jitter") != 0U || component.find_parameter("traffic_period") != 0U);
           });
}

std::shared_ptr<guest::Guest> guest_for(const RunConfig& config, const Installation& installation) {
    guest::Request request = config.guest.value();
    request.plugin = installation.guest_plugin();
    request.init = installation.guest_init();
    request.seed = config.seed;
    return std::make_shared<guest::Guest>(request);
}

RunPlan::RunPlan(const RunConfig& config, const Installation& installation, std::shared_ptr<Software> chosen)
    : platform(load_chosen_platform(config, installation)), software(std::move(chosen)) {
    Settings settings = config.settings;
    add_schedule(config.schedule, platform);
    model.warnings = config.warnings;
    if (config.sysroot && !config.has_key("program") && !std::holds_alternative<RunConfig::Command>(config.workload)) {
        model.warnings.emplace_back(R"("sysroot" has no effect, since no program is captured)");
    }
    if (!software && config.guest) {
        software = guest_for(config, installation);
    }
    if (software) {
        software->fit(platform, config.platform->place(), settings);
    } else if (config.script) {
        software = std::make_shared<script::Script>(*config.script, config.has_workload(), config.verify);
    }
    waves = plan_waves(config.waves, platform);
    for (ComponentDescription& component : platform.components) {
        component.set_parameter("seed",
                                static_cast<std::uint32_t>(component.find_parameter("seed").value_or(0) + config.seed));
    }
    if (config.seed != 0 && !depends_on_seed(config, platform)) {
        model.warnings.push_back(fmt::format("the seed has no effect, since {}", why_no_seed_matters));
    }
    model.apply(settings);
    model.check_kernel_level(settings);
    if (config.guest) {
        std::erase_if(settings, [](const Setting& setting) {
            return setting.path == "os.console_baud" || setting.path == "driver.trbe_workarounds" ||
                   setting.path == "driver.pm_save" || setting.path == "os.idle_power_down";
        });
    }
    if (software) {
        model.warn_of_replacement(settings, software->name());
        if (config.guest) {
            warn_of_lost_settings(settings, platform, model.warnings);
        }
        return;
    }
    model.add_session(config.session, settings);
    for (const os::SessionRequest& request : config.other_sessions) {
        model.add_session(request, settings);
    }
    model.complete(settings, {config.repeat, config.duration, config.limit}, config.verify);
    if (!config.has_workload()) {
        throw InputError("run", "nothing to run; give --workload FILE or -- PROGRAM");
    }
    software = std::make_shared<os::Model>(model, config.longest_workload());
}

}  // namespace tracefab
