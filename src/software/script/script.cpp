#include "software/script/script.hpp"

#include <algorithm>
#include <deque>

#include "host/lists.hpp"
#include "software/bare/conclusion.hpp"
#include "software/script/interpreter.hpp"

namespace tracefab::script {

Software::Replays Script::prepare(Stage& stage) {
    // Only hardware that has been built knows its registers.
    program_ = compile(source_, AddressMap(stage.hardware().platform));
    if (program_.first_run && !has_workload_) {
        throw program_.first_run->error("there is no workload to run; give --workload FILE or -- PROGRAM");
    }
    if (!program_.first_run && !program_.sends_messages && verifies_) {
        throw InputError("--verify",
                         R"(the script runs no workload; add a step such as {"run": "all"}, or do not verify)");
    }
    // max_steps alone would not do: one long delay is one step, but hardware that never sleeps pays for all of it.
    constexpr Time limit_of_endless_loops = milliseconds(20);
    limit_ = stage.limit || !program_.loops_for_ever ? stage.limit : limit_of_endless_loops;
    return {program_.first_run ? list_of(program_.cpus, &CpuProgram::cpu) : std::vector<CpuId>{}, limit_};
}

FileNames Script::file_names(const Stage& stage) const {
    FileNames names = bare::TraceFiles::names(stage.platform);
    names.insert(program_.dump_files.begin(), program_.dump_files.end());
    return names;
}

Findings Script::run(Stage& stage) {
    Hardware& hardware = stage.hardware();
    const AddressMap map(hardware.platform);
    bare::Turns turns("tracefab:script", hardware.machine, limit_.value_or(Hardware::longest_run), program_.max_steps);
    using enum bare::TraceFiles::Snapshot;
    bare::TraceFiles files(program_.dumps_ram_sinks == true ? OfRamSinks
                           : program_.dumps_trace           ? OfDumps
                                                            : OfPins,
                           hardware.platform, hardware.machine.memory, stage.folder);
    Notes notes;
    std::deque<Interpreter> interpreters;
    for (const CpuProgram& each : program_.cpus) {
        interpreters.emplace_back(each, Shared{hardware.machine, map, turns, files, notes, stage.workload.reader});
    }
    hardware.run();

    std::ranges::for_each(interpreters, &Interpreter::note_ending);
    Findings findings = bare::conclude(stage, turns, files);
    findings.subject = source_.name + " on";
    findings.silence = Findings::Silence::IsMeant;
    notes.enter_in(findings, turns);
    if (stage.workload.reader) {
        stage.workload.warn(findings, true);
    } else if (has_workload_) {
        findings.warnings.emplace_back(R"(no step runs the workload; add {"run": "all"} to the script)");
    }
    return findings;
}

}  // namespace tracefab::script
