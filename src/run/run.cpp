#include "run/run.hpp"

#include <memory>
#include <utility>

#include "files/output_folder.hpp"
#include "files/recording_reader.hpp"
#include "files/snapshot_writer.hpp"
#include "files/symfs.hpp"
#include "report/report_json.hpp"
#include "run/recorded_workload.hpp"
#include "run/script_run.hpp"
#include "run/verification.hpp"

namespace tracefab {
namespace {

void reserve_snapshot_names(const OutputFolder& out, const RunPlan& plan, const std::vector<Mapping>& mappings) {
    SnapshotDescription snapshot{.mappings = mappings};
    for (const os::Path& path : plan.paths()) {
        if (std::holds_alternative<os::SysfsPlan>(plan.sessions.front()) || &path == &plan.main_path()) {
            snapshot.sources.push_back(
                {.cpu = path.cpu(), .riscv = path.is_riscv() ? std::optional(RiscvSource{}) : std::nullopt});
        }
    }
    for (const std::filesystem::path& name : SnapshotWriter::file_names(snapshot)) {
        out.reserve("snapshot" / name);
    }
}

/// Refuses at once what would otherwise be refused only when the run is over.
void reserve_names(const OutputFolder& out, const RunPlan& plan) {
    reserve_snapshot_names(out, plan, {});
    out.reserve("streams/" + plan.main_path().source->name + ".bin");
    if (std::holds_alternative<os::PerfPlan>(plan.sessions.front())) {
        out.reserve("perf.data");
    } else if (const std::optional<std::string> pins = std::get<os::SysfsPlan>(plan.sessions.front()).pins_file()) {
        out.reserve(*pins);
    }
}

/// The same for the names that only the recording knows.
void reserve_image_names(const OutputFolder& out, const RunPlan& plan, const RecordingReader& recording) {
    reserve_snapshot_names(out, plan, recording.tasks().front().initial_mappings);
    if (std::holds_alternative<os::PerfPlan>(plan.sessions.front())) {
        for (const std::string& path : recording.image_paths()) {
            out.reserve(symfs_file("symfs", path));
        }
    }
}

RunReport run_linux(const RunConfig& config, const RunPlan& plan, const OutputFolder& out,
                    const Installation& installation) {
    reserve_names(out, plan);
    std::vector<CpuId> cpus;
    for (const ComponentDescription* cpu : plan.platform.with_role(Role::Cpu)) {
        cpus.push_back(*cpu->cpu);
    }
    const RecordedWorkload workload(config, config.limit, plan.platform, cpus, installation, out.staging());
    reserve_image_names(out, plan, *workload.reader());
    SimulationResult result = simulate(config, plan, workload.reader(), out.staging());
    RunReport report = std::move(result.report);
    report.warnings = workload.warnings(report.outcome);
    report.warnings.insert(report.warnings.end(), report.records.warnings.begin(), report.records.warnings.end());
    if (config.verify) {
        report.verdict = verify_sessions(out.staging(), result, workload.reader());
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
