#include "run/run_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/coresight/catu_driver.hpp"
#include "platform/load.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/system/timestamp_generator.hpp"
#include "tracefab/tmc/etr_params.hpp"

namespace tracefab {
namespace {

PlatformDescription load_chosen_platform(const RunConfig& config, const Installation& installation) {
    if (!config.platform) {
        throw InputError("--platform", "name a platform, such as --platform juno; `tracefab platform list` has them");
    }
    return load_platform(find_platform(*config.platform, installation.platforms(), config.platform_relative_to),
                         config.settings);
}

const Setting* last_setting(const Settings& settings, std::string_view path) {
    const auto found = std::find_if(settings.rbegin(), settings.rend(),
                                    [path](const Setting& setting) { return setting.path == path; });
    return found != settings.rend() ? &*found : nullptr;
}

}  // namespace

RunPlan::RunPlan(const RunConfig& config, const Installation& installation)
    : platform(load_chosen_platform(config, installation)) {
    apply_settings(config.settings, "driver", driver);
    apply_settings(config.settings, "os", os);
    ParameterValues no_parameters;
    apply_to_values(config.settings, "tool", no_parameters);
    if (config.script) {
        warn_of_linux_settings(config.settings);
        return;
    }
    if (const auto* request = std::get_if<os::PerfRequest>(&config.session)) {
        warnings = session.emplace<os::PerfPlan>(os::plan_perf(platform, *request, os.page_size)).warnings;
    } else {
        session = os::plan_sysfs(platform, std::get<os::SysfsRequest>(config.session), os.page_size);
    }
    place_task(config.settings);
    check_etr_buffer(config.settings);
    warn_of_idle_settings();
    if (std::holds_alternative<std::monostate>(config.workload)) {
        throw InputError("run", "nothing to run; give --workload FILE or -- PROGRAM");
    }
}

void RunPlan::warn_of_linux_settings(const Settings& settings) {
    for (const Setting& setting : settings) {
        const bool scripts_use_it = setting.path == "os.trap_time" || setting.path == "os.hang_patience";
        if ((setting.owner() == "driver" || setting.owner() == "os") && !scripts_use_it) {
            warnings.push_back(setting.path + " has no effect, since the script replaces the Linux model");
        }
    }
}

void RunPlan::place_task(const Settings& settings) {
    const Setting* chosen = last_setting(settings, "os.cpu");
    if (chosen == nullptr) {
        os.cpu = paths().front().cpu();
    } else if (const std::size_t cpus = platform.with_role(Role::Cpu).size(); raw(os.cpu) >= cpus) {
        throw chosen->place.error(fmt::format("there is no CPU {}; use 0 to {}", raw(os.cpu), cpus - 1));
    } else if (main_path().cpu() != os.cpu) {
        const std::string untraced =
            fmt::format("the session does not trace CPU {}, where the program runs", raw(os.cpu));
        if (std::holds_alternative<os::PerfPlan>(session)) {
            throw chosen->place.error(untraced + "; choose another CPU or sink");
        }
        warnings.push_back(untraced);
    }
}

void RunPlan::check_etr_buffer(const Settings& settings) const {
    const Setting* forced = last_setting(settings, "driver.etr_buffer");
    const ComponentDescription& sink = *main_path().sink;
    if (forced == nullptr || !sink.is("etr")) {
        return;
    }
    if (driver.etr_buffer == os::EtrBuffer::Mode::ScatterGather &&
        sink.params<EtrParams>().generation == tmc::Generation::Soc600) {
        throw forced->place.error(sink.name + " is a SoC-600 ETR, which has no scatter-gather; use catu or flat");
    }
    if (driver.etr_buffer == os::EtrBuffer::Mode::Catu && os::catu_of(platform, sink) == nullptr) {
        throw forced->place.error(sink.name + " is not linked to a CATU; use sg or flat, or a platform such as soc600");
    }
}

void RunPlan::warn_of_idle_settings() {
    const auto* perf = std::get_if<os::PerfPlan>(&session);
    const ComponentDescription& counter = *platform.first_of("timestamp");
    if (perf != nullptr && perf->options.timestamps && !counter.params<TimestampGeneratorParams>().running) {
        warnings.push_back(
            fmt::format("every timestamp is 0 while {}.running is false, so perf will decode nothing from this trace; "
                        "set it, or use --per-thread without timestamp",
                        counter.name));
    }
    const ComponentDescription* etm = platform.source_of(os.cpu);
    if (driver.etm_stall != os::DriverParams::Stall::Off && etm != nullptr &&
        etm->params<Etm4Params>().core != Etm4Params::Core::CortexA53) {
        warnings.push_back(fmt::format(
            "driver.etm_stall has no effect on {}, which traces the program: only a cortex-a53 can be stalled",
            etm->name));
    }
}

const std::vector<os::Path>& RunPlan::paths() const {
    return std::visit([](const auto& plan) -> const std::vector<os::Path>& { return plan.paths; }, session);
}

const os::Path& RunPlan::main_path() const {
    const auto path =
        std::find_if(paths().begin(), paths().end(), [this](const os::Path& each) { return each.cpu() == os.cpu; });
    return path != paths().end() ? *path : paths().front();
}

}  // namespace tracefab
