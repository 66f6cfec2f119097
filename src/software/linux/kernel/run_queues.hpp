#pragma once

#include <deque>
#include <set>
#include <vector>

#include "software/linux/kernel/task.hpp"

namespace tracefab::os {

/// Which task runs where, and which wait. It knows no time.
class RunQueues {
public:
    explicit RunQueues(std::size_t cpus) : cpus_(cpus) {}

    /// Queues the task on the first CPU that it may use, from `from` on, of those with the fewest tasks.
    CpuId place(Task& task, std::uint64_t from);
    /// The next from the CPU's own queue, or else one that waits elsewhere. It becomes current().
    Task* take_next(CpuId cpu);

    Task* current(CpuId cpu) const { return cpus_[raw(cpu)].current; }
    bool has_waiting(CpuId cpu) const { return !cpus_[raw(cpu)].waiting.empty(); }
    /// While a CPU is putting a task away, it counts as busy.
    void set_switching(CpuId cpu, bool switching) { cpus_[raw(cpu)].is_switching = switching; }

    bool is_online(CpuId cpu) const { return cpus_[raw(cpu)].is_online; }
    /// Returns the tasks that waited for a CPU that goes offline. They must be placed again.
    std::deque<Task*> set_online(CpuId cpu, bool online);

    static bool may_run(const Task& task, CpuId cpu);

private:
    struct Queue {
        Task* current = nullptr;
        std::deque<Task*> waiting;
        bool is_switching = false;
        bool is_online = true;

        std::size_t load() const { return waiting.size() + (current != nullptr || is_switching ? 1 : 0); }
    };

    Task* take_from(CpuId cpu);

    std::vector<Queue> cpus_;
    std::set<CpuId> with_waiting_;
};

}  // namespace tracefab::os
