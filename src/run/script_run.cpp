#include "run/script_run.hpp"

#include <algorithm>
#include <deque>

#include "run/accounts.hpp"
#include "run/recorded_workload.hpp"
#include "run/testbed.hpp"
#include "software/script/compiler.hpp"
#include "software/script/interpreter.hpp"

namespace tracefab {
namespace {

/// max_steps alone would not do: one long delay is one step, but hardware that never sleeps pays for all of it.
constexpr Time limit_of_endless_loops = milliseconds(20);

void check_workload(const RunConfig& config, const script::Program& program) {
    if (program.first_run && std::holds_alternative<std::monostate>(config.workload)) {
        throw program.first_run->error("there is no workload to run; give --workload FILE or -- PROGRAM");
    }
    if (!program.first_run && config.verify) {
        throw InputError("--verify",
                         R"(the script runs no workload; add a step such as {"run": "all"}, or do not verify)");
    }
}

void reserve_script_names(const OutputFolder& out, const script::Program& program,
                          const PlatformDescription& platform) {
    for (const std::filesystem::path& name : SnapshotWriter::file_names({})) {
        out.reserve("snapshot" / name);
    }
    for (const std::string& name : program.dump_files) {
        out.reserve(name);
    }
    for (const ComponentDescription& component : platform.components) {
        if (component.type->store == Store::Pins) {
            out.reserve(component.name + ".bin");
        }
    }
}

}  // namespace

RunReport run_script(const RunConfig& config, const RunPlan& plan, const OutputFolder& out,
                     const Installation& installation) {
    // Only hardware that has been built knows its registers.
    Testbed testbed(config, plan, out.staging());
    const script::AddressMap map(testbed.platform);
    const script::Program program = script::compile(*config.script, map);
    check_workload(config, program);
    reserve_script_names(out, program, plan.platform);

    const std::optional<Time> limit = config.limit || !program.loops_for_ever ? config.limit : limit_of_endless_loops;
    std::optional<RecordedWorkload> workload;
    if (program.first_run) {
        std::vector<CpuId> cpus;
        std::ranges::transform(program.cpus, std::back_inserter(cpus), &script::CpuProgram::cpu);
        workload.emplace(config, limit, plan.platform, cpus, installation, out.staging());
    }

    const std::shared_ptr<RecordingReader> recording = workload ? workload->reader() : nullptr;
    const BookKeeper keeper(testbed, recording);
    script::Findings findings{.name = config.script->name};
    script::Turns turns("tracefab:script", testbed.machine, limit.value_or(Testbed::longest_run), program.max_steps);
    using enum script::TraceFiles::Snapshot;
    script::TraceFiles files(program.dumps_trace ? OfDumps : OfPins, testbed.platform, testbed.machine.memory,
                             out.staging());
    std::deque<script::Interpreter> interpreters;
    for (const script::CpuProgram& each : program.cpus) {
        interpreters.emplace_back(each, script::Stage{testbed.machine, map, turns, files, findings, recording});
    }
    testbed.run();

    std::ranges::for_each(interpreters, &script::Interpreter::note_ending);
    RunReport report{.outcome = turns.ending() == script::Ending::Finished ? Outcome::Finished : Outcome::Limit,
                     .sink = files.sink(),
                     .warnings = files.finish(testbed.machine.images)};
    findings.ending = turns.ending();
    findings.steps = turns.steps();
    report.script = findings;
    testbed.finish(report);
    account_for_bare_run(testbed, keeper, files.for_decoder(), recording, depth_of_audit(config), report);
    if (workload) {
        std::ranges::copy(workload->warnings(report.outcome), std::back_inserter(report.warnings));
    } else if (!std::holds_alternative<std::monostate>(config.workload)) {
        report.warnings.emplace_back(R"(no step runs the workload; add {"run": "all"} to the script)");
    }
    return report;
}

}  // namespace tracefab
