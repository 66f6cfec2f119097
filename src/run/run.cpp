#include "run/run.hpp"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "files/output_folder.hpp"
#include "files/recording_reader.hpp"
#include "files/snapshot_writer.hpp"
#include "files/symfs.hpp"
#include "report/report_json.hpp"
#include "run/simulation.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "workload/capture.hpp"

namespace tracefab {
namespace {

/// More than the task's CPU can retire within the limit, so that a program that never ends is cut after it.
std::uint64_t instructions_within(Time limit, const RunPlan& plan) {
    const ComponentDescription& cpu = plan.task_cpu();
    const double cycles = static_cast<double>(limit.count()) / static_cast<double>(seconds(1).count()) *
                          static_cast<double>(plan.platform.frequency_of(cpu).count());
    return static_cast<std::uint64_t>((cycles + 1) * static_cast<double>(cpu.params<CpuParams>().ipc.count()) / 1000) +
           1;
}

std::vector<std::string> capture_command(const RunConfig& config, const RunPlan& plan, const Installation& installation,
                                         const std::filesystem::path& recording) {
    const CaptureResult result = capture(
        {.command = std::get<RunConfig::Command>(config.workload),
         .output = recording,
         .plugin = installation.capture_plugin(),
         .sysroot = config.sysroot,
         .max_instructions = config.limit ? std::optional(instructions_within(*config.limit, plan)) : std::nullopt,
         .max_sleep = config.limit});
    if (result.end == CaptureEnd::Interrupted) {
        throw Interrupted(result.signal);
    }
    std::vector<std::string> warnings = result.warnings;
    if (result.end == CaptureEnd::Exited && result.exit_status != 0) {
        warnings.push_back(fmt::format("the program exited with status {}", result.exit_status));
    }
    return warnings;
}

void reserve_snapshot_names(const OutputFolder& out, const RunPlan& plan, const std::vector<Mapping>& mappings) {
    SnapshotDescription snapshot{.mappings = mappings};
    for (const os::Path& path : plan.paths()) {
        if (std::holds_alternative<os::SysfsPlan>(plan.session) || &path == &plan.main_path()) {
            snapshot.sources.push_back({.cpu = path.cpu()});
        }
    }
    for (const std::filesystem::path& name : SnapshotWriter::file_names(snapshot)) {
        out.reserve("snapshot" / name);
    }
}

/// Refuses at once what would otherwise be refused only when the run is over.
void reserve_names(const OutputFolder& out, const RunConfig& config, const RunPlan& plan) {
    out.reserve("report.json");
    out.reserve("dmesg.txt");
    reserve_snapshot_names(out, plan, {});
    if (std::holds_alternative<os::PerfPlan>(plan.session)) {
        out.reserve("perf.data");
    } else if (const std::optional<std::string> pins = std::get<os::SysfsPlan>(plan.session).pins_file()) {
        out.reserve(*pins);
    }
    if (config.register_log) {
        out.reserve("registers.csv");
    }
}

/// The same for the names that only the recording knows.
void reserve_image_names(const OutputFolder& out, const RunPlan& plan, const RecordingReader& recording) {
    reserve_snapshot_names(out, plan, recording.tasks().front().initial_mappings);
    if (std::holds_alternative<os::PerfPlan>(plan.session)) {
        for (const std::string& path : recording.image_paths()) {
            out.reserve(symfs_file("symfs", path));
        }
    }
}

decode::Verdict verify_sessions(const std::filesystem::path& folder, const std::filesystem::path& recording,
                                const SimulationResult& result) {
    decode::Verdict all;
    for (std::size_t number = 0; number < result.delivered.size() && !all.failure; ++number) {
        Replay truth(recording);
        const decode::Verdict verdict = decode::verify(session_folder(folder, number), truth, result.delivered[number]);
        all.instructions += verdict.instructions;
        if (verdict.failure) {
            all.failure =
                (result.delivered.size() > 1 ? fmt::format("session {}: ", number + 1) : "") + *verdict.failure;
        }
    }
    return all;
}

}  // namespace

RunReport run(const RunConfig& config, const Installation& installation) {
    const RunPlan plan(config, installation);
    OutputFolder out(config.out);
    reserve_names(out, config, plan);

    std::vector<std::string> warnings = plan.warnings;
    const auto* given = std::get_if<std::filesystem::path>(&config.workload);
    const std::filesystem::path recording = given != nullptr ? *given : out.staging() / "captured.tfr";
    if (given == nullptr) {
        const std::vector<std::string> more = capture_command(config, plan, installation, recording);
        warnings.insert(warnings.end(), more.begin(), more.end());
    }

    const auto reader = std::make_shared<RecordingReader>(recording);
    reserve_image_names(out, plan, *reader);
    SimulationResult result = simulate(config, plan, reader, out.staging());
    RunReport report = std::move(result.report);
    if (Replay(reader, 0, 0).was_cut() && report.outcome == Outcome::Finished) {
        warnings.emplace_back("the recording was cut before the program ended");
    }
    report.warnings = warnings;
    if (config.verify) {
        report.verdict = verify_sessions(out.staging(), recording, result);
    }
    if (given == nullptr) {
        std::filesystem::remove(recording);
    }
    report.expectations = config.expectations.check(report, out.staging() / "dmesg.txt");
    write_report_json(out.staging() / "report.json", report);
    out.commit();
    return report;
}

}  // namespace tracefab
