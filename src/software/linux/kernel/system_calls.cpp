// What the kernel does for a trap, in the order that KernelRequest gives.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "machine/delivery/snapshot_output.hpp"
#include "software/linux/kernel/kernel.hpp"

namespace tracefab::os {

void Kernel::begin_request(Processor& cpu, Task& task, KernelRequest request) {
    release_waiters(task, ++task.traps);
    if (request.starts != TaskId{}) {
        start_child(cpu, task, request.starts);
        cpu.delay(machine_.os.fork_time);
    }
    for (const Mapping& mapping : request.exec ? CodeMap{} : request.mappings) {
        map(cpu, task, mapping);
    }
    const Time printed = request.printed != 0 ? machine_.console.queue(cpu.now(), request.printed) : Time{};
    if (!request.affinity.empty()) {
        set_affinity(task, request.affinity);
    }
    if (!task.is_killed) {
        if (const Time wake_time = std::max(printed, cpu.now()) + request.sleep; wake_time > cpu.now()) {
            block_until(task, wake_time);
        }
        for (const Milestone& milestone : request.awaits) {
            await(task, milestone);
        }
    }
    task.request = std::move(request);
}

void Kernel::continue_request(Task& task) {
    if (task.is_killed) {
        // One that is at its own exit has not been cut short.
        task.is_killed = !(task.request && task.request->exits && task.request->awaits.empty()) && !task.is_exiting;
        task.is_exiting = true;
    }
    if (!task.request || task.blockers != 0 || task.is_exiting) {
        return;
    }
    if (task.request->exec) {
        // It blocks, as the loading of a program does, and the exec takes place once it is off the CPU.
        task.request->awaits.clear();
        task.blockers = 1;
        task.is_execing = true;
        return;
    }
    task.is_exiting = task.request->exits;
    task.request.reset();
}

void Kernel::start_child(Processor& cpu, const Task& parent, TaskId id) {
    Task& child = task_with(id);
    if (child.state != Task::State::Unborn) {
        throw InputError("the recording", fmt::format("it is damaged: task {} is started twice", raw(id)));
    }
    const bool is_thread = child.process != child.id;
    // perf keeps one address space for an ID, so a task of a later round cannot have its forerunner's.
    child.id = has_started_over_ ? take_free_id() : child.id;
    child.process = is_thread ? parent.process : child.id;
    child.parent_id = parent.id;
    child.parent_process = parent.process;
    child.name = parent.name;
    child.code = is_thread ? parent.code : std::make_shared<CodeMap>(*parent.code);
    child.affinity = parent.affinity;
    child.is_killed = is_killing_;
    ++live_tasks_;
    ++machine_.records.tasks;
    for (Session* session : sessions_) {
        session->task_forked(cpu, child);
    }
    make_runnable(child, raw(cpu.id()) + machine_.os.cpu_stride);
}

void Kernel::map(Processor& cpu, const Task& task, const Mapping& mapping) {
    CodeMap& code = *task.code;
    const auto known = std::find_if(code.begin(), code.end(), [&mapping](const Mapping& each) {
        return each.start == mapping.start && each.size == mapping.size && !clash(each, mapping);
    });
    if (has_started_over_ && known != code.end()) {
        if (std::none_of(known, code.end(), [&mapping](const Mapping& later) { return clash(later, mapping); })) {
            return;  // It is still there from an earlier round.
        }
        code.erase(known);
    }
    code.push_back(mapping);
    for (Session* session : sessions_) {
        session->task_mapped(cpu, task, mapping);
    }
}

void Kernel::set_affinity(Task& task, std::vector<CpuId> cpus) const {
    std::sort(cpus.begin(), cpus.end());
    if (raw(cpus.back()) >= cores_.size()) {
        throw InputError("the workload",
                         fmt::format("task {} ({}) is pinned to CPU {}, but {} has only CPUs 0 to {}", raw(task.id),
                                     task.name, raw(cpus.back()), machine_.firmware.name, cores_.size() - 1));
    }
    task.affinity = std::move(cpus);
}

void Kernel::await(Task& task, const Milestone& milestone) {
    Task* other = milestone.task != TaskId{} ? &task_with(milestone.task) : nullptr;
    if (other == nullptr) {
        ++task.blockers;
    } else if (other->state != Task::State::Ended && other->traps < milestone.traps) {
        ++task.blockers;
        other->waiters.emplace(milestone.traps, &task);
    }
}

void Kernel::release_waiters(Task& task, std::uint64_t traps) {
    while (!task.waiters.empty() && task.waiters.begin()->first <= traps) {
        unblock(*task.waiters.extract(task.waiters.begin()).mapped());
    }
}

void Kernel::exec(Processor& cpu, Task& task) {
    const std::shared_ptr<CodeMap> old_code =
        std::exchange(task.code, std::make_shared<CodeMap>(task.request->mappings));
    task.name = *std::exchange(task.request->exec, std::nullopt);
    task.has_execed = task.traps != 0;  // Else it is going back to its first program.
    if (machine_.os.new_pid_at_exec) {
        task.parent_id = task.id;
        task.parent_process = task.process;
        task.id = task.process = take_free_id();
    }
    announce_program(cpu, task, machine_.os.new_pid_at_exec ? nullptr : old_code.get());
    task.blockers = 0;
    block_until(task, cpu.now() + machine_.os.exec_time);
}

void Kernel::announce_program(Processor& cpu, const Task& task, const CodeMap* old_code) {
    for (Session* session : sessions_) {
        session->task_execed(cpu, task, old_code);
        for (const Mapping& mapping : *task.code) {
            session->task_mapped(cpu, task, mapping);
        }
    }
}

}  // namespace tracefab::os
