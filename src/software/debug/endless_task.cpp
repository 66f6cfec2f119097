#include "software/debug/endless_task.hpp"

#include "software/bare/vectors.hpp"
#include "workload/replay.hpp"

namespace tracefab::debug {
namespace {

/// Tells `files`, if there are any, what the task maps.
void run_round(Machine& machine, Processor& cpu, Replay& task, bare::Turns& turns, bare::TraceFiles* files) {
    if (files != nullptr) {
        files->note_task(task.task_id());
        files->note_mappings(task.initial_mappings());
    }
    for (bool has_ended = false; !has_ended;) {
        const bool has_trapped = turns.run(cpu.id(), task, {Privilege::User, task.task_id()}) == Cpu::Stop::Trap;
        has_ended = !has_trapped || task.request().exits;
        if (has_trapped && files != nullptr) {
            files->note_mappings(task.request().mappings);
        }
        cpu.delay(machine.params.trap_time + (has_trapped ? task.request().sleep : Time{}));
    }
}

}  // namespace

void run_endlessly(Machine& machine, CpuId cpu, const std::shared_ptr<RecordingReader>& recording, bare::Turns& turns,
                   bare::TraceFiles& files) {
    turns.join(cpu);
    machine.processor(cpu).post([&machine, recording, &turns, &files](Processor& here) {
        here.cpu().set_vectors(bare::vectors);
        for (bare::TraceFiles* first_round = &files;; first_round = nullptr) {
            Replay task(recording, 0, 0);
            run_round(machine, here, task, turns, first_round);
        }
    });
}

}  // namespace tracefab::debug
