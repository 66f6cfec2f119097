#include "software/linux/kernel/run_queues.hpp"

#include <algorithm>
#include <utility>

namespace tracefab::os {

bool RunQueues::may_run(const Task& task, CpuId cpu) {
    return task.affinity.empty() || std::binary_search(task.affinity.begin(), task.affinity.end(), cpu);
}

CpuId RunQueues::place(Task& task, std::uint64_t from) {
    std::optional<CpuId> best;
    for (std::size_t step = 0; step < cpus_.size() && !(best && cpus_[raw(*best)].load() == 0); ++step) {
        const auto cpu = static_cast<CpuId>((from + step) % cpus_.size());
        if (is_online(cpu) && may_run(task, cpu) && (!best || cpus_[raw(cpu)].load() < cpus_[raw(*best)].load())) {
            best = cpu;
        }
    }
    if (!best && !task.affinity.empty()) {
        // As in Linux, a task whose CPUs are all offline loses its affinity.
        task.affinity.clear();
        return place(task, from);
    }
    task.state = Task::State::Queued;
    cpus_[raw(best.value())].waiting.push_back(&task);
    with_waiting_.insert(*best);
    return *best;
}

std::deque<Task*> RunQueues::set_online(CpuId cpu, bool online) {
    cpus_[raw(cpu)].is_online = online;
    if (online) {
        return {};
    }
    with_waiting_.erase(cpu);
    return std::exchange(cpus_[raw(cpu)].waiting, {});
}

Task* RunQueues::take_from(CpuId cpu) {
    std::deque<Task*>& waiting = cpus_[raw(cpu)].waiting;
    Task* task = waiting.front();
    waiting.pop_front();
    if (waiting.empty()) {
        with_waiting_.erase(cpu);
    }
    task->state = Task::State::OnCpu;
    return task;
}

Task* RunQueues::take_next(CpuId cpu) {
    // A task whose own CPU is idle is about to run there.
    const auto can_spare = [&](CpuId other) {
        return is_online(cpu) && cpus_[raw(other)].load() > 1 && may_run(*cpus_[raw(other)].waiting.front(), cpu);
    };
    const auto from = has_waiting(cpu) ? with_waiting_.find(cpu) : std::ranges::find_if(with_waiting_, can_spare);
    return cpus_[raw(cpu)].current = from != with_waiting_.end() ? take_from(*from) : nullptr;
}

}  // namespace tracefab::os
