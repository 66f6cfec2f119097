#include "workload/capture/task_tree.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>

namespace tracefab {
namespace {

/// It runs a program that only the host sees, if the process outlives it.
bool is_in_foreign_exec(const CapturedTask* task) {
    return task->recorder.is_in(qemu::Call::Execve) && !task->next_program;
}

/// Notes the thread that has told of a fatal signal. Returns that, or zero.
int find_victim(CapturedProcess& process) {
    for (const CapturedTask* const thread : process.threads) {
        if (thread->ring && thread->ring->ring().fatal_signal != 0) {
            process.victim = thread->recorder.id();
            return thread->ring->ring().fatal_signal;
        }
    }
    return 0;
}

}  // namespace

Marks CapturedProcess::ends() const {
    Marks marks = last_traps;
    for (const CapturedTask* thread : threads) {
        marks.push_back(thread->recorder.mark());
    }
    for (Mark& mark : marks) {
        mark.milestone.traps = Milestone::exit;
    }
    return marks;
}

CapturedTree::CapturedTree(RecordingContext& context, SharedBoard& board, const CapturedProgram& first_program)
    : context_(context), board_(board) {
    const std::filesystem::path& path = first_program.program.path;
    CapturedProcess& process = processes_.emplace_back(
        CapturedProcess{.id = first_task_id, .name = path.filename(), .program = std::filesystem::absolute(path)});
    context.notes.births.push_back({.happened = true});
    CapturedTask& task = tasks_.emplace_back(
        CapturedTask{.process = process,
                     .recorder = {context, {.id = process.id, .isa = first_program.isa, .name = process.name}},
                     .ring = RingReader(board, SharedBoard::first_ring),
                     .next_program = first_program});
    process.threads.push_back(by_id_[process.id] = &task);
}

CapturedTask* CapturedTree::task(TaskId id) const {
    const auto found = by_id_.find(id);
    return found != by_id_.end() ? found->second : nullptr;
}

CapturedTask* CapturedTree::task_on_host(std::int64_t host_id) const {
    const auto found = tasks_on_host_.find(static_cast<pid_t>(host_id));
    return found != tasks_on_host_.end() ? task(found->second) : nullptr;
}

CapturedProcess* CapturedTree::process_on_host(std::int64_t host_id) const {
    const auto found = processes_on_host_.find(static_cast<pid_t>(host_id));
    return found != processes_on_host_.end() ? found->second : nullptr;
}

void CapturedTree::sweep() {
    tasks_.remove_if([](const CapturedTask& task) { return task.has_ended; });
}

CapturedTask& CapturedTree::begin_child(CapturedTask& parent, qemu::RingNumber ring) {
    const auto& arguments = parent.recorder.open_call()->arguments;
    const auto has = [&](std::uint64_t flag) { return (arguments[qemu::argument::clone_flags] & flag) != 0; };
    std::vector<DraftNotes::Birth>& births = context_.notes.births;
    const TaskId id{static_cast<std::uint32_t>(raw(first_task_id) + births.size())};
    births.push_back({parent.recorder.id(), parent.recorder.mark().distance});

    CapturedProcess& old = parent.process;
    CapturedProcess& process = has(CLONE_THREAD)
                                   ? old
                                   : processes_.emplace_back(CapturedProcess{.id = id,
                                                                             .parent = &old,
                                                                             .name = old.name,
                                                                             .program = old.program,
                                                                             .images = old.images,
                                                                             .descriptors = old.descriptors,
                                                                             .signals = old.signals.for_child()});
    const RecordedTask description{.id = id,
                                   .parent = parent.recorder.id(),
                                   .isa = &old.images->isa(),
                                   .name = old.name,
                                   .thread_of = has(CLONE_THREAD) ? old.id : TaskId{}};
    CapturedTask& child = tasks_.emplace_back(
        CapturedTask{.process = process,
                     .recorder = {description, parent.recorder},
                     .ring = RingReader(board_, ring),
                     .exit_futex = has(CLONE_CHILD_CLEARTID) ? arguments[qemu::argument::clone_child_tid] : 0,
                     .vfork_parent = has(CLONE_VFORK) ? parent.recorder.id() : TaskId{}});
    process.threads.push_back(by_id_[id] = &child);
    process.exit_futexes.erase(child.exit_futex);
    parent.child = id;
    return child;
}

void CapturedTree::abandon_child(CapturedTask& parent) {
    parent.recorder.start_no_task();
    if (CapturedTask* const child = task(parent.child)) {
        child->vfork_parent = {};
        end_task(*child, std::nullopt, {});
    }
}

void CapturedTree::know_on_host(CapturedTask& task, pid_t host_id) {
    CapturedProcess& process = task.process;
    if (task.host_id == 0 && task.recorder.id() == process.id) {
        processes_on_host_[host_id] = &process;
        if (process.parent != nullptr) {
            process.parent->children.push_back(&process);
        }
    }
    task.host_id = host_id;
    tasks_on_host_[host_id] = task.recorder.id();
    context_.notes.birth_of(task.recorder.id()).happened = true;
}

void CapturedTree::release_vfork_parent(CapturedTask& child) const {
    CapturedTask* const parent = task(std::exchange(child.vfork_parent, {}));
    if (parent != nullptr && parent->ring && child.host_id != 0) {
        Mark mark = child.recorder.mark();
        mark.milestone.traps = child.recorder.is_in(qemu::Call::Execve) ? mark.milestone.traps : Milestone::exit;
        parent->recorder.await({mark});
        parent->ring->ring().held = false;
    }
}

void CapturedTree::end_other_threads(CapturedTask& task) {
    CapturedProcess& process = task.process;
    for (CapturedTask* const thread : std::vector(process.threads)) {
        if (thread != &task) {
            end_task(*thread, std::nullopt, {task.recorder.mark()});
        }
    }
    task.recorder.await(process.ends());
    process.own_exits.clear();
    process.exit_futexes.clear();
}

bool CapturedTree::has_finished(const CapturedProcess& process) {
    return process.is_gone || std::ranges::all_of(process.threads, [&](const CapturedTask* thread) {
               const bool was_never_made = thread->host_id == 0 && thread->recorder.id() != process.id;
               return thread->ring->is_finished() || (was_never_made && thread->ring->ring().head == 0);
           });
}

void CapturedTree::end_exited_threads() {
    for (CapturedTask& task : tasks_) {
        if (task.ring && task.recorder.is_in(qemu::Call::Exit) && task.process.threads.size() > 1 &&
            task.ring->is_finished()) {
            end_task(task, std::nullopt, {});
        }
    }
}

void CapturedTree::end_process(CapturedProcess& process, std::optional<int> status) {
    if (!std::exchange(process.is_gone, true)) {
        const auto foreign = std::ranges::find_if(process.threads, is_in_foreign_exec);
        process.killers = process.signals.killers();
        if (process.exit_group) {
            process.killers = {*process.exit_group};
        } else if (foreign != process.threads.end()) {
            process.killers = {(*foreign)->recorder.mark()};
            context_.warnings.add(fmt::format("an exec of {} is not followed, so the task's recording ends there: {}",
                                              (*foreign)->exec_path, (*foreign)->exec_refusal));
        }
        if (const int signal = find_victim(process); signal != 0 && !process.exit_group) {
            status = W_EXITCODE(0, signal);
        }
        for (CapturedTask* const thread : std::vector(process.threads)) {
            leave_host(*thread);
            if (thread->host_id == 0) {
                end_task(*thread, std::nullopt, {});
            } else if (process.killers.empty() && process.images) {
                thread->recorder.note_suspect(*process.images, false);
            }
        }
        process.descriptors.close_all(process.ends());
        process.images.reset();
    }
    const bool has_killer = !process.killers.empty();
    const bool any_running =
        std::ranges::any_of(process.threads, [](const CapturedTask* thread) { return thread->recorder.is_running(); });
    if (status && WIFSIGNALED(*status)) {
        const int signal = WTERMSIG(*status);
        if (process.parent != nullptr && !has_killer) {
            context_.warnings.add(
                fmt::format("a process that ran {} died of signal {} ({})", process.name, signal, strsignal(signal)));
        }
        end_threads(process, signal);
    } else if (status || has_killer || !any_running) {
        end_threads(process, std::nullopt);
    }
}

void CapturedTree::end_threads(CapturedProcess& process, std::optional<int> signal) {
    if (process.killers.empty() && signal && !process.threads.empty()) {
        // Any thread can take a signal from outside. That is assumed to be the running one that was silent longest.
        const auto rank = [&process](const CapturedTask* thread) {
            return std::tuple(thread->recorder.id() != process.victim, !thread->recorder.is_running(),
                              thread->latest_stamp);
        };
        CapturedTask& victim = **std::ranges::min_element(process.threads, {}, rank);
        end_task(victim, signal, {});
        process.killers = {victim.recorder.mark()};
    }
    while (!process.threads.empty()) {
        end_task(*process.threads.back(), std::nullopt, process.killers);
    }
}

void CapturedTree::end_all(const Marks& killers) {
    for (CapturedTask& task : tasks_) {
        CapturedProcess& process = task.process;
        if (task.has_ended) {
            continue;
        }
        if (!process.is_gone) {
            for (const Mark& killer : killers) {
                process.signals.send({SIGKILL, {}, false, killer});
            }
        }
        end_process(process, std::nullopt);
        end_threads(process, std::nullopt);
    }
}

void CapturedTree::cut_all() {
    for (CapturedTask& task : tasks_) {
        if (!task.has_ended && task.process.is_gone) {
            end_threads(task.process, std::nullopt);
        } else if (!task.has_ended) {
            task.recorder.stop_early(task.ring->ring().not_started);
            task.recorder.cut();
        }
    }
}

void CapturedTree::leave_host(CapturedTask& task) {
    if (task.ring) {
        release_vfork_parent(task);
        task.recorder.stop_early(task.ring->ring().not_started);
        board_.free_ring(task.ring->number());
        task.ring.reset();
    }
}

void CapturedTree::end_task(CapturedTask& task, std::optional<int> signal, const Marks& killers) {
    leave_host(task);
    task.recorder.end(signal, task.recorder.is_in(qemu::Call::Exit) ? Marks{} : killers);
    task.has_ended = true;
    if (task.host_id != 0) {
        task.process.last_traps.push_back(task.recorder.mark());
    }
    std::erase(task.process.threads, &task);
    by_id_.erase(task.recorder.id());
}

}  // namespace tracefab
