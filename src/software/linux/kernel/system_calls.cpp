#include "software/linux/kernel/system_calls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::os {
namespace {

void continue_request(Task& task) {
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

}  // namespace

void SystemCalls::begin(Processor& cpu, Task& task, KernelRequest request) {
    scheduler_.release_waiters(task, ++task.traps);
    if (request.starts != TaskId{}) {
        start_child(cpu, task, request.starts);
        cpu.delay(machine_.os.fork_time);
    }
    for (const Mapping& mapping : request.exec ? CodeMap{} : request.mappings) {
        map(cpu, task, mapping);
    }
    const Time printed = request.printed != 0 ? machine_.console.queue(cpu.now(), request.printed) : Time{};
    const Time written = request.stm_write ? write_to_stm(cpu, *request.stm_write) : Time{};
    if (!request.affinity.empty()) {
        set_affinity(task, request.affinity);
    }
    if (!task.is_killed) {
        if (const Time wake_time = std::max({printed, written, cpu.now()}) + request.sleep; wake_time > cpu.now()) {
            job_.block_until(task, wake_time);
        }
        for (const Milestone& milestone : request.awaits) {
            await(task, milestone);
        }
    }
    task.request = std::move(request);
}

void SystemCalls::resume(Processor& cpu, Task& task) {
    continue_request(task);
    if (job_.has_another_round(task)) {
        pass_between_rounds(cpu, task);
    }
    if (task.start == Task::Start::OnItsWay && task.is_first() && !task.is_exiting) {
        start_peers(cpu, task);
    }
}

void SystemCalls::start_peers(Processor& cpu, const Task& first) {
    for (const RecordedTask& peer : std::span(tasks_.recorded()).subspan(1)) {
        if (peer.is_first_on_its_cpu() && tasks_.find(peer.id)->state == Task::State::Unborn) {
            start_child(cpu, first, peer.id);
            cpu.delay(machine_.os.fork_time);
        }
    }
}

void SystemCalls::start_child(Processor& cpu, const Task& parent, TaskId id) {
    Task& child = *tasks_.find(id);
    if (child.state != Task::State::Unborn) {
        throw InputError("the recording", fmt::format("it is damaged: task {} is started twice", raw(id)));
    }
    const bool is_thread = child.process != child.id;
    // perf keeps one address space for an ID, so a task of a later round cannot have its forerunner's.
    child.id = tasks_.has_started_over() ? tasks_.take_free_id() : child.id;
    child.process = is_thread ? parent.process : child.id;
    child.parent_id = parent.id;
    child.parent_process = parent.process;
    child.name = parent.name;
    child.code = is_thread ? parent.code : std::make_shared<CodeMap>(*parent.code);
    child.affinity = parent.affinity;
    job_.add_task(child);
    for (Session* session : job_.sessions()) {
        session->task_forked(cpu, child);
    }
    if (const RecordedTask& recorded = tasks_.recorded()[child.number]; recorded.source) {
        child.name = recorded.name;
        child.code = std::make_shared<CodeMap>(recorded.initial_mappings);
        job_.source_cpus().pin(child);
        job_.announce_program(cpu, child, nullptr);
    }
    scheduler_.make_runnable(child, raw(cpu.id()) + machine_.os.cpu_stride);
}

void SystemCalls::map(Processor& cpu, const Task& task, const Mapping& mapping) {
    CodeMap& code = *task.code;
    const auto known = std::ranges::find_if(code, [&mapping](const Mapping& each) {
        return each.start == mapping.start && each.size == mapping.size && !clash(each, mapping);
    });
    if (tasks_.has_started_over() && known != code.end()) {
        if (std::none_of(known, code.end(), [&mapping](const Mapping& later) { return clash(later, mapping); })) {
            return;  // It is still there from an earlier round.
        }
        code.erase(known);
    }
    code.push_back(mapping);
    for (Session* session : job_.sessions()) {
        session->task_mapped(cpu, task, mapping);
    }
}

Time SystemCalls::write_to_stm(Processor& cpu, const StmWrite& write) {
    if (std::ranges::none_of(job_.sessions(), [&](Session* session) { return session->write_to_stm(cpu, write); })) {
        machine_.records.warn(
            machine_.firmware.first(Role::SystemSource) == nullptr
                ? "the workload's messages were refused, since the platform has no STM"
                : "the workload's messages were refused, since only a sysfs session can enable the STM, and none did");
    }
    return write.period != Time{} ? Time{round_up(cpu.now().count() + 1, write.period.count())} : Time{};
}

void SystemCalls::set_affinity(Task& task, std::vector<CpuId> cpus) const {
    std::sort(cpus.begin(), cpus.end());
    if (const std::size_t count = machine_.processors.size(); raw(cpus.back()) >= count) {
        throw InputError("the workload",
                         fmt::format("task {} ({}) is pinned to CPU {}, but {} has only CPUs 0 to {}", raw(task.id),
                                     task.name, raw(cpus.back()), machine_.firmware.name, count - 1));
    }
    task.affinity = std::move(cpus);
}

void SystemCalls::await(Task& task, const Milestone& milestone) {
    Task* other = tasks_.find(milestone.task);
    if (other == nullptr) {
        ++task.blockers;
    } else if (!other->has_reached(milestone)) {
        ++task.blockers;
        other->waiters.emplace(milestone.traps, &task);
    }
}

void SystemCalls::exec(Processor& cpu, Task& task) {
    const std::shared_ptr<CodeMap> old_code =
        std::exchange(task.code, std::make_shared<CodeMap>(task.request->mappings));
    task.name = *std::exchange(task.request->exec, std::nullopt);
    task.has_execed = task.traps != 0;  // Else it is going back to its first program.
    if (machine_.os.new_pid_at_exec) {
        task.parent_id = task.id;
        task.parent_process = task.process;
        task.id = task.process = tasks_.take_free_id();
    }
    job_.announce_program(cpu, task, machine_.os.new_pid_at_exec ? nullptr : old_code.get());
    task.blockers = 0;
    job_.block_until(task, cpu.now() + machine_.os.exec_time);
}

void SystemCalls::pass_between_rounds(Processor& cpu, Task& first) {
    if (std::exchange(first.is_exiting, false)) {
        first.request.reset();
        first.traps = Milestone::exit;
        scheduler_.release_waiters(first, first.traps);
        first.blockers = job_.has_other_tasks() ? 1 : 0;
    }
    if (first.is_between_rounds() && first.blockers == 0) {
        start_over(cpu, first);
    }
}

void SystemCalls::start_over(Processor& cpu, Task& first) {
    tasks_.start_over();
    first.replay = tasks_.replay(first);
    first.retired = first.traps = 0;
    first.affinity = scheduler_.cpus_in(machine_.os.cpu_mask);
    job_.source_cpus().pin(first);
    const RecordedTask& recorded = tasks_.recorded().front();
    if (std::exchange(first.has_execed, false)) {
        first.request = {.mappings = recorded.initial_mappings, .exec = recorded.name};
        continue_request(first);
        return;
    }
    for (const Mapping& mapping : recorded.initial_mappings) {
        map(cpu, first, mapping);
    }
}

}  // namespace tracefab::os
