#include "batch/sweep/program_capture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "decode/trace_import.hpp"
#include "host/replacement.hpp"
#include "platform/architecture.hpp"
#include "platform/description/riscv_paths.hpp"
#include "run/recorded_workload.hpp"
#include "run/run_plan.hpp"
#include "workload/capture/program.hpp"

namespace tracefab::sweep {
namespace {

bool may_change_core(const Knob* knob) {
    return knob->is_platform() ||
           std::ranges::any_of(knob->targets(), [](const std::string& path) { return path.ends_with(".core"); });
}

/// The first that can run the program. If none can, the capture will say so.
const PlatformDescription& platform_for_program(const Plan& plan) {
    if (plan.platforms.size() == 1 || !std::holds_alternative<RunConfig::Command>(plan.request.base.workload)) {
        return plan.platforms.front();
    }
    const RunConfig& config = plan.request.base;
    const Isa* isa = find_guest_program(std::get<RunConfig::Command>(config.workload).front(), config.sysroot).isa;
    const auto* suitable = first_where(plan.platforms, [isa](const auto& each) { return &isa_of(each) == isa; });
    return suitable != nullptr ? *suitable : plan.platforms.front();
}

}  // namespace

bool ProgramCapture::is_needed(const RunConfig& config) {
    const auto* file = std::get_if<std::filesystem::path>(&config.workload);
    return file != nullptr ? decode::holds_trace(*file) : config.has_workload();
}

ProgramCapture::ProgramCapture(const Plan& plan, const Installation& installation)
    : config_(plan.request.base), installation_(installation), platform_(platform_for_program(plan)) {
    const std::optional<Time> limit = config_.longest_workload();
    const bool varies_core = std::ranges::any_of(plan.knobs(), may_change_core);
    for (const Point& point : limit || varies_core ? plan.outline() : std::vector<Point>{}) {
        try {
            const PlatformDescription platform = load_chosen_platform(plan.config_of(point), installation);
            if (&isa_of(platform) != &isa_of(platform_)) {
                continue;
            }
            level_ = level_ == nullptr ? &level_of(platform) : std::min(level_, &level_of(platform));
            for (const ComponentDescription* cpu :
                 limit ? platform.with_role(Role::Cpu) : std::vector<const ComponentDescription*>{}) {
                if (const std::uint64_t most = instructions_within(*limit, platform, *cpu->cpu); most > instructions_) {
                    instructions_ = most;
                    cpu_ = *cpu->cpu;
                    platform_ = platform;
                }
            }
        } catch (const InputError&) {
            continue;  // The point's row will say why.
        }
    }
}

std::string ProgramCapture::bound() const {
    const std::optional<Time> limit = config_.longest_workload();
    return limit ? fmt::format("{} instructions, {} ps", instructions_, limit->count()) : "none";
}

std::vector<std::string> ProgramCapture::write(const std::filesystem::path& file) const {
    const RecordedWorkload workload(config_, config_.longest_workload(), platform_, {cpu_}, installation_,
                                    file.parent_path(), level_);
    move_into_place(workload.file, file);
    return workload.capture_warnings;
}

}  // namespace tracefab::sweep
