#include "run/recorded_workload.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/riscv_paths.hpp"
#include "run/run.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "workload/capture.hpp"
#include "workload/generate.hpp"

namespace tracefab {

std::uint64_t instructions_within(Time limit, const PlatformDescription& platform, CpuId id) {
    const ComponentDescription& cpu = *platform.with_role(Role::Cpu).at(raw(id));
    const double cycles = static_cast<double>(limit.count()) / static_cast<double>(seconds(1).count()) *
                          static_cast<double>(platform.frequency_of(cpu).count());
    return static_cast<std::uint64_t>((cycles + 1) * static_cast<double>(cpu.params<CpuParams>().ipc.count()) / 1000) +
           1;
}

RecordedWorkload::RecordedWorkload(const RunConfig& config, std::optional<Time> limit,
                                   const PlatformDescription& platform, const std::vector<CpuId>& cpus,
                                   const Installation& installation, const std::filesystem::path& folder) {
    // Enough for all the CPUs if they share a script's tasks; a capture is costly, so it gets enough for any one.
    std::optional<std::uint64_t> most;
    std::optional<std::uint64_t> most_together;
    for (const CpuId cpu : limit ? cpus : std::vector<CpuId>{}) {
        most = std::max(most.value_or(0), instructions_within(*limit, platform, cpu));
        most_together = most_together.value_or(0) + instructions_within(*limit, platform, cpu);
    }
    const auto* given = std::get_if<std::filesystem::path>(&config.workload);
    is_captured_ = given == nullptr || is_workload_script(*given);
    file_ = is_captured_ ? folder / "captured.tfr" : *given;
    if (given != nullptr && is_captured_) {
        generate_recording(*given, file_, most_together, &isa_of(platform), config.seed);
    } else if (given == nullptr) {
        const CaptureResult result = capture({.command = std::get<RunConfig::Command>(config.workload),
                                              .output = file_,
                                              .plugin = installation.capture_plugin(),
                                              .sysroot = config.sysroot,
                                              .max_instructions = most,
                                              .max_sleep = limit});
        if (result.end == CaptureEnd::Interrupted) {
            throw Interrupted(result.signal);
        }
        warnings_ = result.warnings;
        if (result.end == CaptureEnd::Exited && result.exit_status != 0) {
            warnings_.push_back(fmt::format("the program exited with status {}", result.exit_status));
        }
    }
    reader_ = std::make_shared<RecordingReader>(file_);
    if (const Isa& isa = *reader_->tasks().front().isa; &isa != &isa_of(platform)) {
        throw InputError(given != nullptr ? given->string() : std::get<RunConfig::Command>(config.workload).front(),
                         fmt::format("this is {} code, but the CPUs of {} are {}; `tracefab platform list` has others",
                                     isa.name, platform.name, isa_of(platform).name));
    }
}

RecordedWorkload::~RecordedWorkload() {
    if (std::error_code ignored; is_captured_) {
        std::filesystem::remove(file_, ignored);
    }
}

std::vector<std::string> RecordedWorkload::warnings(Outcome outcome) const {
    std::vector<std::string> all = warnings_;
    if (reader_->was_cut() && outcome == Outcome::Finished) {
        all.emplace_back("the recording was cut before the program ended");
    }
    return all;
}

}  // namespace tracefab
