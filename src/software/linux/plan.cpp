#include "software/linux/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "host/lists.hpp"
#include "platform/architecture.hpp"
#include "platform/description/identifiers.hpp"
#include "platform/description/riscv_paths.hpp"
#include "software/linux/coresight/arm/catu_driver.hpp"
#include "software/linux/kernel/cpu_power.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/system/timestamp_generator.hpp"
#include "tracefab/tmc/etr_params.hpp"

namespace tracefab::os {
namespace {

const std::vector<Path>& paths_of(const SessionPlan& session) {
    return std::visit([](const auto& plan) -> const std::vector<Path>& { return plan.paths; }, session);
}

std::vector<CpuId> cpus_watched_by(const SessionPlan& session, const PlatformDescription& platform) {
    if (!paths_of(session).empty()) {
        return list_of(paths_of(session), &Path::cpu);
    }
    const auto* perf = std::get_if<PerfPlan>(&session);
    // Any CPU can write to the STM.
    return perf != nullptr ? perf->cpus
                           : list_of(platform.with_role(Role::Cpu), [](const auto* cpu) { return *cpu->cpu; });
}

/// That of the STM, if it has no others.
std::vector<Path> paths_to_sinks_of(const SessionPlan& session) {
    const auto* sysfs = std::get_if<SysfsPlan>(&session);
    return sysfs != nullptr && sysfs->paths.empty() ? std::vector{*sysfs->stm_path} : paths_of(session);
}

const Setting* last_setting(const Settings& settings, std::string_view path) {
    const auto found = std::ranges::find(settings.rbegin(), settings.rend(), path, &Setting::path);
    return found != settings.rend() ? &*found : nullptr;
}

}  // namespace

void Plan::apply(const Settings& settings) {
    apply_settings(settings, "driver", driver);
    apply_settings(settings, "rvtrace", driver.rvtrace);
    apply_settings(settings, "os", os);
    apply_settings(settings, "tool", tool);
}

void Plan::check_kernel_level(const Settings& settings) const {
    if (os.vhe && (&isa_of(platform) != &aarch64::isa || &level_of(platform) == &aarch64::armv8_0)) {
        throw last_setting(settings, "os.vhe")
            ->place.error(fmt::format("{} has {} cores, which lack the extensions that a kernel needs to run at EL2; "
                                      "use a platform such as n2",
                                      platform.name, level_of(platform).name));
    }
}

void Plan::complete(const Settings& settings, const Length& wanted, bool verifies) {
    length = wanted;
    // Kernel code that runs for a perf session is seen by a sysfs one too.
    os.kernel_in_sysfs = os.kernel_in_sysfs || any_perf([](const PerfPlan& perf) {
                             return perf.has_trace() && !perf.options.exclude_kernel;
                         });
    place_task(settings);
    check_hotplug(platform);
    if (verifies) {
        check_verifiable();
    }
    check_etr_buffer(settings);
    warn_of_idle_settings(settings);
}

bool Plan::any_perf(bool (*test)(const PerfPlan&)) const {
    return std::ranges::any_of(sessions, [test](const SessionPlan& session) {
        return std::holds_alternative<PerfPlan>(session) && test(std::get<PerfPlan>(session));
    });
}

void Plan::add_session(const SessionRequest& request, const Settings& settings) {
    if (const auto* perf = std::get_if<PerfRequest>(&request)) {
        sessions.emplace_back(plan_perf(platform, *perf, driver, os, settings));
    } else {
        sessions.emplace_back(plan_sysfs(platform, std::get<SysfsRequest>(request), driver, os));
    }
    std::visit(
        [this](const auto& plan) { warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end()); },
        sessions.back());
}

void Plan::warn_of_replacement(const Settings& settings, std::string_view replacement) {
    for (const Setting& setting : settings) {
        const bool scripts_use_it =
            setting.path == "os.trap_time" || setting.path == "os.hang_patience" || setting.path == "os.vhe";
        if (std::ranges::count(software_owners, setting.owner()) != 0 && !scripts_use_it) {
            warnings.push_back(
                fmt::format("{} has no effect, since {} replaces the Linux model", setting.path, replacement));
        }
    }
}

void Plan::check_verifiable() const {
    if (any_perf([](const PerfPlan& perf) { return perf.drain.count_only; })) {
        throw InputError("--verify",
                         "a session that only counts its trace leaves nothing to decode; drop one of the two");
    }
    if (!has_trace()) {
        throw InputError("--verify", "samples leave no trace to decode; drop it, or add a trace event with -e");
    }
}

void Plan::place_task(const Settings& settings) {
    const Setting* chosen = last_setting(settings, "os.cpu");
    const Setting* mask = last_setting(settings, "os.cpu_mask");
    const std::size_t cpus = platform.with_role(Role::Cpu).size();
    const auto is_allowed = [this](CpuId cpu) {
        return os.cpu_mask == 0 || (raw(cpu) < 64 && (os.cpu_mask >> raw(cpu) & 1U) != 0);
    };
    for (const auto& [path, bits] : {std::pair{"os.cpu_mask", os.cpu_mask}, {"tool.cpu_mask", tool.cpu_mask}}) {
        if (static_cast<std::size_t>(std::bit_width(bits)) > cpus) {
            throw last_setting(settings, path)
                ->place.error(fmt::format("the mask has CPUs that do not exist; there are only 0 to {}", cpus - 1));
        }
    }
    const std::vector<CpuId> watched = cpus_watched_by(sessions.front(), platform);
    if (chosen == nullptr) {
        const auto first = std::ranges::find_if(watched, is_allowed);
        os.cpu = first != watched.end() ? *first : static_cast<CpuId>(std::countr_zero(os.cpu_mask));
    } else if (raw(os.cpu) >= cpus) {
        throw chosen->place.error(fmt::format("there is no CPU {}; use 0 to {}", raw(os.cpu), cpus - 1));
    } else if (!is_allowed(os.cpu)) {
        throw chosen->place.error("this CPU is not in os.cpu_mask; change one of them");
    }
    if (std::ranges::count(watched, os.cpu) == 0) {
        const std::string untraced = fmt::format("the session does not {} CPU {}, where the program starts",
                                                 paths().empty() ? "sample" : "trace", raw(os.cpu));
        const auto* perf = std::get_if<PerfPlan>(&sessions.front());
        if (perf != nullptr && perf->mode != PerfMode::CpuWide) {
            throw(chosen != nullptr ? chosen : mask)->place.error(untraced + "; choose another CPU or sink");
        }
        warnings.push_back(untraced);
    }
}

void Plan::check_etr_buffer(const Settings& settings) const {
    const Setting* forced = last_setting(settings, "driver.etr_buffer");
    if (forced == nullptr || paths().empty() || !main_path().sink->type->is_etr()) {
        return;
    }
    const ComponentDescription& sink = *main_path().sink;
    if (driver.etr_buffer == EtrBuffer::Mode::ScatterGather &&
        sink.params<EtrParams>().generation == tmc::Generation::Soc600) {
        throw forced->place.error(sink.name + " is a SoC-600 ETR, which has no scatter-gather; use catu or flat");
    }
    if (driver.etr_buffer == EtrBuffer::Mode::Catu && catu_of(platform, sink) == nullptr) {
        throw forced->place.error(sink.name + " is not linked to a CATU; use sg or flat, or a platform such as soc600");
    }
}

void Plan::warn_of_idle_settings(const Settings& settings) {
    const bool is_riscv = has_riscv_encoders(platform);
    for (const Setting& setting : settings) {
        const bool is_of_etm = setting.path.starts_with("driver.etm_") || setting.path == "driver.trace_ids";
        if (is_riscv ? is_of_etm : setting.owner() == "rvtrace") {
            warnings.push_back(fmt::format("{} has no effect, since {} has no {}", setting.path, platform.name,
                                           is_riscv ? "ETM" : "RISC-V encoder"));
        }
    }
    const auto* perf = std::get_if<PerfPlan>(&sessions.front());
    const bool strobes_by_parameters =
        any_perf([](const PerfPlan& each) { return each.options.autofdo && each.options.preset == 0; });
    const bool has_chains = any_perf([](const PerfPlan& each) { return each.samples.chain_depth != 0; });
    if (last_setting(settings, "os.callchain") != nullptr && !has_chains) {
        warnings.emplace_back("os.callchain has no effect without -g");
    }
    for (const Setting& setting : settings) {
        if (setting.path.starts_with("driver.strobe_") && !strobes_by_parameters) {
            warnings.push_back(setting.path + " has no effect, since no event has autofdo without a preset");
        }
    }
    const ComponentDescription& counter = *platform.first(Role::Timestamps);
    const bool has_timestamps =
        perf != nullptr && (is_riscv ? perf->options.rvtrace.timestamps : perf->options.timestamps);
    if (has_timestamps && !counter.params<TimestampGeneratorParams>().running) {
        warnings.push_back(fmt::format(
            "every timestamp is 0 while {}.running is false, so {}; set it, or use --per-thread without timestamp",
            counter.name,
            is_riscv ? "a task that migrates decodes out of order"
                     : "perf 6.1, 6.12 and 7.3 decode nothing unless --itrace has Z"));
    }
    if (!is_riscv) {
        warn_of_idle_stall();
    }
}

void Plan::warn_of_idle_stall() {
    const ComponentDescription* etm = platform.source_of(os.cpu);
    if (driver.etm_stall != DriverParams::Stall::Off && etm != nullptr &&
        (etm->type->has_system_registers || !etm->params<Etm4Params>().can_stall())) {
        warnings.push_back(
            fmt::format("driver.etm_stall has no effect on {}, which traces the program: {} cannot be stalled",
                        etm->name, etm->type->has_system_registers ? "an ETE" : "a cortex-a57 or cortex-a72"));
    }
}

std::string Plan::sink_names() const {
    std::set<std::string> names;
    bool are_trbes = true;
    for (const SessionPlan& session : sessions) {
        for (const Path& path : paths_to_sinks_of(session)) {
            names.insert(path.sink->name);
            are_trbes &= path.sink->type->is_core_sink();
        }
    }
    if (are_trbes && names.size() > 1) {
        return "the TRBEs";
    }
    return names.size() == 1 ? *names.begin() : fmt::format("{} sinks", names.size());
}

bool Plan::has_trace() const {
    return std::ranges::any_of(sessions,
                               [](const SessionPlan& session) { return !paths_to_sinks_of(session).empty(); });
}

const std::vector<Path>& Plan::paths() const {
    return paths_of(sessions.front());
}

}  // namespace tracefab::os
