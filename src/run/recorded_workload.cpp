#include "run/recorded_workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "decode/trace_import.hpp"
#include "host/interrupted.hpp"
#include "host/lists.hpp"
#include "platform/architecture.hpp"
#include "platform/description/riscv_paths.hpp"
#include "text/wording.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "workload/capture/capture.hpp"
#include "workload/capture/newer_instruction.hpp"
#include "workload/capture/program.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab {
namespace {

void require_isa(const Isa& isa, const PlatformDescription& platform, const std::string& workload) {
    if (&isa != &isa_of(platform)) {
        throw InputError(workload,
                         fmt::format("this is {} code, but the CPUs of {} are {}; `tracefab platform list` has others",
                                     isa.name, platform.name, isa_of(platform).name));
    }
}

Thousandths lowest_ipc(const PlatformDescription& platform) {
    const auto ipc_of = [](const ComponentDescription* cpu) { return cpu->params<CpuParams>().ipc; };
    return std::ranges::min(list_of(platform.with_role(Role::Cpu), ipc_of));
}

std::vector<std::string> remarks_on(const RecordingReader& recording, const Settings& settings) {
    std::vector<std::string> remarks;
    if (const std::uint64_t gaps = recording.gaps(); gaps != 0) {
        remarks.push_back(
            fmt::format("the workload's source lacks instructions in {}, so it made more trace than this "
                        "replay does",
                        counted(gaps, "place")));
    }
    const auto sets_ipc = [](const Setting& setting) { return setting.parameter() == "ipc"; };
    if (recording.has_times() && recording.tasks().front().source && std::ranges::any_of(settings, sets_ipc)) {
        remarks.emplace_back("ipc has no effect where the workload has its own times; `capture --untimed` drops them");
    }
    return remarks;
}

CaptureResult capture_for(const PlatformDescription& platform, const Installation& installation,
                          const CaptureOptions& options) try {
    require_isa(*find_guest_program(options.command.front(), options.sysroot).isa, platform, options.command.front());
    return capture(options);
} catch (const NewerInstructionError& error) {
    const NewerInstruction& instruction = error.instruction;
    std::string way;
    if (instruction.had_by != nullptr) {
        const std::vector<std::string> others =
            platforms_with(isa_of(platform), *instruction.had_by, installation.platforms(), installation.types);
        way = others.empty() || others.front() == platform.name ? "give every ETM a core that has it"
                                                                : "use --platform " + others.front();
    }
    throw NewerInstructionError(options.command.front(), instruction,
                                fmt::format("the oldest core of {} has", platform.name), way);
}

}  // namespace

std::uint64_t instructions_within(Time limit, const PlatformDescription& platform, CpuId id) {
    const ComponentDescription& cpu = *platform.with_role(Role::Cpu).at(raw(id));
    const double cycles = static_cast<double>(limit.count()) / static_cast<double>(seconds(1).count()) *
                          static_cast<double>(platform.frequency_of(cpu).count());
    return static_cast<std::uint64_t>((cycles + 1) * static_cast<double>(cpu.params<CpuParams>().ipc.count()) / 1000) +
           1;
}

RecordedWorkload::RecordedWorkload(const RunConfig& config, std::optional<Time> limit,
                                   const PlatformDescription& platform, const std::vector<CpuId>& cpus,
                                   const Installation& installation, const std::filesystem::path& folder,
                                   const ArchitectureLevel* level) {
    // Enough for all the CPUs if they share a script's tasks; a capture is costly, so it gets enough for any one.
    std::optional<std::uint64_t> most;
    std::optional<std::uint64_t> most_together;
    for (const CpuId cpu : limit ? cpus : std::vector<CpuId>{}) {
        most = std::max(most.value_or(0), instructions_within(*limit, platform, cpu));
        most_together = most_together.value_or(0) + instructions_within(*limit, platform, cpu);
    }
    const std::filesystem::path sort =
        installation.traces() / (has_riscv_encoders(platform) ? "sort-rv64.tfr" : "sort.tfr");
    const auto* given = config.has_workload() ? std::get_if<std::filesystem::path>(&config.workload) : &sort;
    const bool is_trace = given != nullptr && decode::holds_trace(*given);
    is_captured_ = given == nullptr || is_trace || is_workload_script(*given);
    file = is_captured_ ? folder / "captured.tfr" : *given;
    std::optional<CaptureResult> result;
    if (is_trace) {
        capture_warnings = decode::import_trace({*given, file}).warnings;
    } else if (given != nullptr && is_captured_) {
        generate_recording(*given, file, most_together, &isa_of(platform), config.seed, lowest_ipc(platform));
    } else if (given == nullptr) {
        result = capture_for(platform, installation,
                             {.command = std::get<RunConfig::Command>(config.workload),
                              .output = file,
                              .plugin = installation.capture_plugin(),
                              .sysroot = config.sysroot,
                              .max_instructions = most,
                              .max_sleep = limit,
                              .environment = config.environment,
                              .level = std::string((level != nullptr ? *level : level_of(platform)).name)});
        if (result->end == CaptureEnd::Interrupted) {
            throw Interrupted(result->signal);
        }
        capture_warnings = result->warnings;
        if (result->end == CaptureEnd::Exited && result->exit_status != 0) {
            capture_warnings.push_back(fmt::format("the program exited with status {}", result->exit_status));
        }
    }
    reader = std::make_shared<RecordingReader>(file);
    if (given != nullptr) {
        require_isa(*reader->tasks().front().isa, platform, given->string());
    }
    std::ranges::copy(remarks_on(*reader, config.settings), std::back_inserter(capture_warnings));
    ending = recorded_ending(*reader);
    if (result && result->end == CaptureEnd::Killed) {
        ending.was_killed = true;
        ending.signal = result->signal;
    } else if (result) {
        ending = {.exit_status = result->was_cut() ? std::nullopt : std::optional(result->exit_status)};
    }
}

RecordedWorkload::~RecordedWorkload() {
    if (std::error_code ignored; is_captured_) {
        std::filesystem::remove(file, ignored);
    }
}

}  // namespace tracefab
