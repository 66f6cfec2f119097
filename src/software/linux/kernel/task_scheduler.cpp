#include "software/linux/kernel/task_scheduler.hpp"

#include <algorithm>
#include <utility>

namespace tracefab::os {

TaskScheduler::TaskScheduler(LinuxMachine& machine) : machine_(machine), queues_(machine.processors.size()) {
    for (Processor& cpu : machine.processors) {
        cores_.emplace_back(machine, cpu, queues_);
    }
}

std::vector<CpuId> TaskScheduler::cpus_in(std::uint64_t mask) const {
    std::vector<CpuId> list;
    for (std::uint32_t cpu = 0; cpu < std::min<std::size_t>(cores_.size(), 64); ++cpu) {
        if ((mask >> cpu & 1U) != 0) {
            list.push_back(CpuId{cpu});
        }
    }
    return list;
}

void TaskScheduler::make_runnable(Task& task, std::uint64_t from) {
    if (task.daemon == nullptr) {
        pace.note_ready(task.number, task.id, machine_.now());
    }
    queue(task, from);
}

void TaskScheduler::set_online(CpuId cpu, bool online) {
    for (Task* task : queues_.set_online(cpu, online)) {
        queue(*task, raw(cpu));
    }
}

void TaskScheduler::queue(Task& task, std::uint64_t from) {
    const CpuId cpu = queues_.place(task, from);
    machine_.processor(cpu).nudge();
    core(cpu).time_slice();
}

void TaskScheduler::put_away(Task& task) {
    if (task.blockers == 0) {
        make_runnable(task, raw(task.cpu) + (std::exchange(task.must_move, false) ? 1 : 0));
        return;
    }
    task.state = Task::State::Blocked;
    task.blocked_since = machine_.now();
    if (task.daemon == nullptr) {
        pace.note_rest(task.number, task.name, machine_.now());
        ++blocked_tasks_;
    }
}

void TaskScheduler::unblock(Task& task) {
    if (task.blockers != 0 && --task.blockers == 0 && task.state == Task::State::Blocked) {
        blocked_tasks_ -= task.daemon == nullptr ? 1 : 0;
        make_runnable(task, raw(task.cpu));
    }
}

void TaskScheduler::release_waiters(Task& task, std::uint64_t traps) {
    while (!task.waiters.empty() && task.waiters.begin()->first <= traps) {
        unblock(*task.waiters.extract(task.waiters.begin()).mapped());
    }
}

void TaskScheduler::kill(Task& task) {
    if (task.state == Task::State::Unborn || task.state == Task::State::Ended || std::exchange(task.is_killed, true)) {
        return;
    }
    if (task.blockers != 0) {
        task.blockers = 1;
        unblock(task);
    } else if (task.state == Task::State::OnCpu) {
        core(task.cpu).interrupt();
    }
}

}  // namespace tracefab::os
