#include "run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "files/output_folder.hpp"
#include "files/perf/symfs.hpp"
#include "files/recording/reader.hpp"
#include "files/snapshot/writer.hpp"
#include "report/html/run_page.hpp"
#include "report/json/report_json.hpp"
#include "report/json/timeline_json.hpp"
#include "run/accounts.hpp"
#include "run/baseline.hpp"
#include "run/progress_line.hpp"
#include "run/recorded_workload.hpp"
#include "run/script_run.hpp"
#include "run/simulation.hpp"
#include "run/user_signals.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

void reserve_snapshot_names(const OutputFolder& out, const RunPlan& plan, const std::vector<Mapping>& mappings) {
    if (plan.paths().empty()) {
        return;
    }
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
    if (!plan.paths().empty()) {
        out.reserve("streams/" + plan.main_path().source->name + ".bin");
    }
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

double share_done(const RunConfig& config, const os::Kernel& kernel) {
    const Time limit = config.limit.value_or(Time::never());
    const double of_limit = static_cast<double>(kernel.now().count()) / static_cast<double>(limit.count());
    return std::max(kernel.share_done(), config.limit ? of_limit : 0);
}

/// Simulates with the untraced run beside it, a line of progress, and an ear for Ctrl-C.
SimulationResult attend_simulation(const RunConfig& config, const RunPlan& plan, const RecordedWorkload& workload,
                                   const OutputFolder& out, UserSignals& signals) {
    const Baseline baseline(config, plan, workload.file());
    ProgressLine progress;
    signals.tolerate_one(true);
    SimulationResult result = simulate(config, plan, workload.reader(), out.staging(), [&](os::Kernel& kernel) {
        if (signals.received() != 0 && !kernel.cut_time()) {
            kernel.cut_short();
        }
        baseline.follow_to(kernel.cut_time().value_or(kernel.now()));
        if (progress.is_due()) {
            progress.show(kernel.now(), kernel.cut_time() ? 0 : share_done(config, kernel));
        }
    });
    result.report.untraced_pace = baseline.finish(result.cut_time);
    signals.tolerate_one(false);
    result.report.ending_signal = signals.received();
    return result;
}

void warn_of_ending(const RunConfig& config, const RecordedWorkload& workload, const SimulationResult& result,
                    RunReport& report) {
    // With --for, a program is captured no further than that needs, which matters only if a task gets there.
    std::ranges::copy(
        !config.duration || result.has_run_out ? workload.warnings(report.outcome) : workload.capture_warnings(),
        std::back_inserter(report.warnings));
    if (config.duration && workload.reader()->tasks().front().instructions == 0) {
        report.warnings.emplace_back("--for has no effect, since the workload has no instruction");
    }
    if (report.ending_signal != 0) {
        report.warnings.push_back(fmt::format("the run was interrupted by {} after {}; the results are of what had run",
                                              report.ending_signal == SIGINT ? "SIGINT" : "SIGTERM",
                                              rounded_time(result.cut_time.value_or(report.time))));
    }
    if (!report.untraced_pace) {
        report.warnings.push_back(fmt::format("the untraced run {}, so the slowdown is not known",
                                              report.ending_signal != 0 ? "failed or had not got that far" : "failed"));
    }
}

RunReport run_linux(const RunConfig& config, const RunPlan& plan, const OutputFolder& out,
                    const Installation& installation, UserSignals& signals) {
    reserve_names(out, plan);
    std::vector<CpuId> cpus;
    for (const ComponentDescription* cpu : plan.platform.with_role(Role::Cpu)) {
        cpus.push_back(*cpu->cpu);
    }
    const RecordedWorkload workload(config, config.longest_workload(), plan.platform, cpus, installation,
                                    out.staging());
    for (const SessionPlan& session : plan.sessions) {
        if (const auto* perf = std::get_if<os::PerfPlan>(&session)) {
            os::check_filter_files(perf->filters, workload.reader()->image_paths());
        }
    }
    reserve_image_names(out, plan, *workload.reader());
    SimulationResult result = attend_simulation(config, plan, workload, out, signals);
    account_for(result, plan, workload.reader(), depth_of_audit(config));
    RunReport report = std::move(result.report);
    report.program = workload.ending();
    warn_of_ending(config, workload, result, report);
    report.warnings.insert(report.warnings.end(), report.records.warnings.begin(), report.records.warnings.end());
    return report;
}

}  // namespace

RunReport run(const RunConfig& config, const Installation& installation) {
    return run_with(config, installation, [&](const RunPlan& plan, const OutputFolder& out, UserSignals& signals) {
        return config.script ? run_script(config, plan, out, installation)
                             : run_linux(config, plan, out, installation, signals);
    });
}

std::set<std::filesystem::path> common_file_names(const RunConfig& config, const RunPlan& plan) {
    std::set<std::filesystem::path> names{"report.json", "report.html", "dmesg.txt"};
    for (const auto& [name, is_written] : {std::pair{"registers.csv", config.register_log},
                                           {"waves.vcd", plan.waves.has_value()},
                                           {"timeline.json", config.timeline}}) {
        if (is_written) {
            names.insert(name);
        }
    }
    return names;
}

RunReport run_with(const RunConfig& config, const Installation& installation, const Software& software) {
    const RunPlan plan(config, installation);
    if (std::error_code ignored; std::filesystem::exists(config.out / sweep_state_name, ignored)) {
        throw InputError(config.out.string(), "it holds a sweep; choose another --out folder");
    }
    OutputFolder out(config.out);
    UserSignals signals(out);
    for (const std::filesystem::path& name : common_file_names(config, plan)) {
        out.reserve(name);
    }
    RunReport report = software(plan, out, signals);
    report.warnings.insert(report.warnings.begin(), plan.warnings.begin(), plan.warnings.end());
    report.expectations = config.expectations.check(report, out.staging() / "dmesg.txt");
    write_report_json(out.staging() / "report.json", report);
    html::write_run_page(out.staging() / "report.html", report, plan.platform);
    if (config.timeline) {
        write_timeline_json(out.staging() / "timeline.json", report, plan.platform);
    }
    out.commit();
    return report;
}

}  // namespace tracefab
