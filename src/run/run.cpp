#include "run/run.hpp"

#include <algorithm>
#include <utility>

#include "files/output_folder.hpp"
#include "report/html/run_page.hpp"
#include "report/json/report_json.hpp"
#include "report/json/timeline_json.hpp"
#include "report/truth_csv.hpp"
#include "run/recorded_workload.hpp"
#include "run/testbed.hpp"

namespace tracefab {
namespace {

class RunStage final : public Stage {
public:
    RunStage(const RunConfig& config, const RunPlan& plan, const OutputFolder& out, UserSignals& user_signals)
        : Stage(plan.platform, user_signals), config_(config), plan_(plan) {
        folder = out.staging();
        limit = config.limit;
        common_files = {"report.json", "report.html", "dmesg.txt"};
        for (const auto& [name, is_written] : {std::pair{"registers.csv", config.register_log},
                                               {"waves.vcd", plan.waves.has_value()},
                                               {"timeline.json", config.timeline},
                                               {"truth.csv", config.truth}}) {
            if (is_written) {
                common_files.insert(name);
            }
        }
    }

    Testbed& hardware() override {
        Testbed& testbed = testbed_ ? *testbed_ : testbed_.emplace(config_, plan_, folder);
        testbed.watch(workload.reader);
        return testbed;
    }
    void finish(Findings& findings) override { hardware().finish(findings); }
    /// Ends the hardware.
    SimulationResult result(Findings findings) {
        SimulationResult all = hardware().result(std::move(findings));
        testbed_.reset();
        return all;
    }

private:
    const RunConfig& config_;
    const RunPlan& plan_;
    std::optional<Testbed> testbed_;
};

RunReport run_software(const RunConfig& config, const RunPlan& plan, const Installation& installation,
                       const OutputFolder& out, UserSignals& signals) {
    const auto reserve = [&out](const FileNames& names) {
        std::ranges::for_each(names, [&out](const std::filesystem::path& name) { out.reserve(name); });
    };
    RunStage stage(config, plan, out, signals);
    reserve(stage.common_files);
    const Software::Replays replays = plan.software->prepare(stage);
    reserve(plan.software->file_names(stage));
    std::optional<RecordedWorkload> workload;
    if (!replays.cpus.empty()) {
        stage.workload =
            workload.emplace(config, replays.limit, plan.platform, replays.cpus, installation, out.staging());
        reserve(plan.software->file_names(stage));
    }
    SimulationResult result = stage.result(plan.software->run(stage));
    const verify::Depth depth = config.verify ? verify::Depth::Everything : verify::Depth::WhatIsInDoubt;
    if (const auto truth = workload ? workload->reader : std::exchange(result.report.truth, nullptr)) {
        account_for(result, truth, depth);
    }
    if (config.truth) {
        write_truth_csv(out.staging() / "truth.csv", result.retirements, result.fates);
    }
    account_for_messages(result, depth);
    plan.software->conclude(result.report);
    return std::move(result.report);
}

}  // namespace

RunReport run(const RunConfig& config, const Installation& installation, std::shared_ptr<Software> software) {
    const RunPlan plan(config, installation, std::move(software));
    if (std::error_code ignored; std::filesystem::exists(config.out / sweep_state_name, ignored)) {
        throw InputError(config.out.string(), "it holds a sweep; choose another --out folder");
    }
    OutputFolder out(config.out);
    UserSignals signals(out);
    RunReport report = run_software(config, plan, installation, out, signals);
    report.warnings.insert(report.warnings.begin(), plan.model.warnings.begin(), plan.model.warnings.end());
    report.warnings.insert(report.warnings.end(), report.records.warnings.begin(), report.records.warnings.end());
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
