#pragma once

#include <deque>
#include <vector>

#include "software/linux/kernel/core.hpp"
#include "software/linux/kernel/workload_pace.hpp"

namespace tracefab::os {

/// Moves tasks between queued, on a CPU and blocked, and tells the CPUs.
class TaskScheduler {
public:
    explicit TaskScheduler(LinuxMachine& machine);

    Core& core(CpuId cpu) { return cores_[raw(cpu)]; }
    RunQueues& queues() { return queues_; }
    /// Of the workload's own.
    std::size_t blocked_tasks() const { return blocked_tasks_; }
    /// A mask, as for taskset, as an affinity.
    std::vector<CpuId> cpus_in(std::uint64_t mask) const;

    /// The search for a CPU begins at `from`.
    void make_runnable(Task& task, std::uint64_t from);
    /// Queues or blocks a task that has left its CPU.
    void put_away(Task& task);
    /// One of the things that it waits for has happened.
    void unblock(Task& task);
    /// Unblocks those that wait for the task to make so many traps.
    void release_waiters(Task& task, std::uint64_t traps);
    void kill(Task& task);
    /// Its tasks move to other CPUs when it goes offline. Some CPU must stay online.
    void set_online(CpuId cpu, bool online);

    WorkloadPace pace;

private:
    void queue(Task& task, std::uint64_t from);

    LinuxMachine& machine_;
    RunQueues queues_;
    std::deque<Core> cores_;
    std::size_t blocked_tasks_ = 0;
};

}  // namespace tracefab::os
