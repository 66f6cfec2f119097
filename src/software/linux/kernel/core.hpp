#pragma once

#include <cstdint>
#include <functional>

#include "software/linux/kernel/executor.hpp"
#include "software/linux/kernel/run_queues.hpp"

namespace tracefab::os {

/// One CPU's interrupts: what takes it out of a task's own code, and when the task must leave it.
class Core {
public:
    Core(LinuxMachine& machine, Processor& cpu, const RunQueues& queues)
        : machine_(machine), cpu_(cpu), queues_(queues) {}

    /// Sets the timers of a task that has come onto the CPU. They are dropped when its visit ends.
    void begin_visit(Task& task);
    void end_visit() { visit_ = {.number = visit_.number + 1}; }
    /// Call it whenever a task is queued here.
    void time_slice();
    bool must_leave(const Task& task) const;

    bool takes_interrupts() const { return visit_.starved == nullptr || visit_.starved->is_killed; }
    void interrupt();

    /// Until the task enters the kernel. `follows_on`: it has not left the CPU since it last ran.
    Cpu::Stop run_user_code(Executor& executor, Task& task, bool follows_on);
    /// What the task has retired in a call of that which has yet to return.
    std::uint64_t retiring() const { return visit_.in_user ? cpu_.cpu().retired() - visit_.retired_before : 0; }

private:
    struct Visit {
        std::uint64_t number = 0;  ///< By which a timer can tell that it is stale.
        bool in_user = false;
        bool must_switch = false;
        bool slice_is_timed = false;
        const Task* starved = nullptr;  ///< Interrupts have kept it from running, and are held off.
        Time since;
        std::uint64_t retired_before = 0;
    };

    /// Gives the task as much time without interrupts as they have just taken from it.
    void hold_interrupts(const Task& task);
    void set_timer(Time time, std::function<void()> action);
    void tick(Time after);

    LinuxMachine& machine_;
    Processor& cpu_;
    const RunQueues& queues_;
    Visit visit_;
};

}  // namespace tracefab::os
