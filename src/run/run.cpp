#include "run/run.hpp"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "files/output_folder.hpp"
#include "files/recording_reader.hpp"
#include "files/snapshot_writer.hpp"
#include "files/symfs.hpp"
#include "report/report_json.hpp"
#include "run/recorded_workload.hpp"
#include "run/script_run.hpp"
#include "run/simulation.hpp"

namespace tracefab {
namespace {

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
void reserve_names(const OutputFolder& out, const RunPlan& plan) {
    reserve_snapshot_names(out, plan, {});
    if (std::holds_alternative<os::PerfPlan>(plan.session)) {
        out.reserve("perf.data");
    } else if (const std::optional<std::string> pins = std::get<os::SysfsPlan>(plan.session).pins_file()) {
        out.reserve(*pins);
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

RunReport run_linux(const RunConfig& config, const RunPlan& plan, const OutputFolder& out,
                    const Installation& installation) {
    reserve_names(out, plan);
    const RecordedWorkload workload(config, config.limit, plan.platform, {plan.os.cpu}, installation, out.staging());
    reserve_image_names(out, plan, *workload.reader());
    SimulationResult result = simulate(config, plan, workload.reader(), out.staging());
    RunReport report = std::move(result.report);
    report.warnings = workload.warnings(report.outcome);
    if (config.verify) {
        report.verdict = verify_sessions(out.staging(), workload.file(), result);
    }
    return report;
}

}  // namespace

RunReport run(const RunConfig& config, const Installation& installation) {
    const RunPlan plan(config, installation);
    OutputFolder out(config.out);
    out.reserve("report.json");
    out.reserve("dmesg.txt");
    if (config.register_log) {
        out.reserve("registers.csv");
    }
    RunReport report = (config.script ? run_script : run_linux)(config, plan, out, installation);
    report.warnings.insert(report.warnings.begin(), plan.warnings.begin(), plan.warnings.end());
    report.expectations = config.expectations.check(report, out.staging() / "dmesg.txt");
    write_report_json(out.staging() / "report.json", report);
    out.commit();
    return report;
}

}  // namespace tracefab
