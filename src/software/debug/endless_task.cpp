#include "software/debug/endless_task.hpp"

#include "software/bare/vectors.hpp"
#include "workload/replay.hpp"

namespace tracefab::debug {

void run_endlessly(Machine& machine, CpuId cpu, const std::shared_ptr<RecordingReader>& recording, bare::Turns& turns,
                   bare::TraceFiles& files) {
    turns.join(cpu);
    machine.processor(cpu).post([&machine, recording, &turns, &files](Processor& here) {
        here.cpu().set_vectors(bare::vectors);
        for (bool is_first_round = true;; is_first_round = false) {
            Replay task(recording, 0, 0);
            if (is_first_round) {
                files.note_task(task.task_id());
                files.note_mappings(task.initial_mappings());
            }
            for (bool has_ended = false; !has_ended;) {
                const bool has_trapped =
                    turns.run(here.id(), task, {Privilege::User, task.task_id()}) == Cpu::Stop::Trap;
                has_ended = !has_trapped || task.request().exits;
                if (has_trapped && is_first_round) {
                    files.note_mappings(task.request().mappings);
                }
                here.delay(machine.params.trap_time + (has_trapped ? task.request().sleep : Time{}));
            }
        }
    });
}

}  // namespace tracefab::debug
