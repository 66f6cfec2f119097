#pragma once

#include "software/linux/kernel/system_calls.hpp"

namespace tracefab::os {

/// What one CPU does: idle, run a task until it must leave, and switch.
class CpuLoop {
public:
    CpuLoop(LinuxMachine& machine, Processor& cpu, Executor& executor, TaskScheduler& scheduler, TaskTable& tasks,
            Job& job)
        : machine_(machine),
          cpu_(cpu),
          core_(scheduler.core(cpu.id())),
          executor_(executor),
          scheduler_(scheduler),
          tasks_(tasks),
          job_(job),
          calls_(machine, scheduler, tasks, job) {}

    /// Call it on the CPU's thread.
    [[noreturn]] void run();

private:
    /// Each returns when the CPU is to switch.
    void idle();
    void run_task(Task& task);
    void run_daemon(Task& task);
    void switch_from(Task* previous);
    void put_away(Task& task);

    /// These two stop the counters of all sessions before any sample takes its time.
    void end_user_code(const Task& task, Cpu::Stop reason);
    void end_kernel_work();
    void handle_samples(std::uint64_t samples, Time each);

    LinuxMachine& machine_;
    Processor& cpu_;
    Core& core_;
    Executor& executor_;
    TaskScheduler& scheduler_;
    TaskTable& tasks_;
    Job& job_;
    SystemCalls calls_;
};

}  // namespace tracefab::os
