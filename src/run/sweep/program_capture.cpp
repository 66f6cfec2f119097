#include "run/sweep/program_capture.hpp"

#include <fmt/core.h>

#include "files/replacement.hpp"
#include "run/recorded_workload.hpp"
#include "run/run_plan.hpp"

namespace tracefab::sweep {

ProgramCapture::ProgramCapture(const Plan& plan, const Installation& installation)
    : config_(plan.base), installation_(installation), platform_(load_chosen_platform(config_, installation)) {
    const std::optional<Time> limit = config_.longest_workload();
    for (const Point& point : limit ? plan.outline() : std::vector<Point>{}) {
        try {
            const PlatformDescription platform =
                load_chosen_platform(plan.request.read_words(plan.words(point)), installation);
            for (const ComponentDescription* cpu : platform.with_role(Role::Cpu)) {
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
                                    file.parent_path());
    move_into_place(workload.file(), file);
    return workload.capture_warnings();
}

}  // namespace tracefab::sweep
