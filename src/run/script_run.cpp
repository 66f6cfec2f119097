#include "run/script_run.hpp"

#include <algorithm>
#include <deque>

#include "bridge/script/compiler.hpp"
#include "bridge/script/interpreter.hpp"
#include "run/recorded_workload.hpp"
#include "run/testbed.hpp"
#include "tracefab/base/tracer.hpp"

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
        if (component.is("tpiu")) {
            out.reserve(component.name + ".bin");
        }
    }
}

void write_snapshot_of(const TraceSource& source, SnapshotDescription description, const std::filesystem::path& from,
                       const std::filesystem::path& to) {
    SnapshotWriter writer(to);
    Formatter formatter;
    const auto put = [&](TraceId id, std::uint8_t byte) {
        if (const PackedFrame* frame = formatter.push(id, byte)) {
            writer.write(frame->bytes);
        }
    };
    Deformatter deformatter;
    Frame frame;
    for (FileReader trace(read_snapshot(from).trace_file); trace.remaining() >= frame_size;) {
        trace.read_into(frame);
        for (const UnpackedFrame::Byte& byte : frame != barrier_frame ? deformatter.unpack(frame) : UnpackedFrame{}) {
            if (byte.id == source.trace_id()) {
                put(*byte.id, byte.value);
            }
        }
    }
    while (formatter.holds_payload()) {
        put(padding_id, 0);
    }
    std::erase_if(description.sources,
                  [&source](const TraceSource& other) { return other.trace_id() != source.trace_id(); });
    writer.finish(description);
}

/// Each CPU ran the workload by itself, so each is judged from a snapshot that has no other trace ID.
decode::Verdict verify_each_source(const Testbed& testbed, const SnapshotDescription& snapshot,
                                   const std::filesystem::path& folder, const std::filesystem::path& recording) {
    const std::filesystem::path alone = folder / "one-source";
    decode::Verdict all;
    for (const TraceSource& source : snapshot.sources) {
        const TraceEncoder& tracer = *testbed.platform.encoder(source.cpu);
        if (tracer.traced_instructions() == 0 || all.failure) {
            continue;
        }
        const bool has_company = snapshot.sources.size() > 1;
        if (has_company) {
            write_snapshot_of(source, snapshot, folder / "snapshot", alone);
        }
        Replay truth(recording);
        const decode::Verdict verdict = decode::verify(
            has_company ? alone : folder, truth, testbed.ledger.decodability(tracer.encoder()).stretches, source.cpu);
        std::filesystem::remove_all(alone);
        all.instructions += verdict.instructions;
        if (verdict.failure) {
            all.failure = "CPU " + std::to_string(raw(source.cpu)) + ": " + *verdict.failure;
        }
    }
    if (!all.failure && all.instructions == 0) {
        all.failure = "the trace holds no instruction";
    }
    return all;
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

    script::Findings findings{.name = config.script->name};
    script::Turns turns("tracefab:script", testbed.machine, limit.value_or(Testbed::longest_run), program.max_steps);
    using enum script::TraceFiles::Snapshot;
    script::TraceFiles files(program.dumps_trace ? OfDumps : OfPins, testbed.platform, testbed.machine.memory,
                             out.staging());
    std::deque<script::Interpreter> interpreters;
    for (const script::CpuProgram& each : program.cpus) {
        interpreters.emplace_back(
            each, script::Stage{testbed.machine, map, turns, files, findings, workload ? workload->reader() : nullptr});
    }
    testbed.run();

    std::ranges::for_each(interpreters, &script::Interpreter::note_ending);
    RunReport report{.outcome = turns.ending() == script::Ending::Finished ? Outcome::Finished : Outcome::Limit,
                     .sink = files.sink(),
                     .warnings = files.finish()};
    findings.ending = turns.ending();
    findings.steps = turns.steps();
    findings.has_snapshot = !files.snapshot().sources.empty();
    report.script = findings;
    if (config.verify) {
        report.verdict = verify_each_source(testbed, files.snapshot(), out.staging(), workload->file());
    }
    testbed.finish(report);
    if (workload) {
        std::ranges::copy(workload->warnings(report.outcome), std::back_inserter(report.warnings));
    } else if (!std::holds_alternative<std::monostate>(config.workload)) {
        report.warnings.emplace_back(R"(no step runs the workload; add {"run": "all"} to the script)");
    }
    return report;
}

}  // namespace tracefab
