#pragma once

#include <vector>

#include "software/linux/kernel/job.hpp"

namespace tracefab::os {

/// What the kernel does for a trap, in the order that KernelRequest gives. What is left to do stays with the task.
class SystemCalls {
public:
    SystemCalls(LinuxMachine& machine, TaskScheduler& scheduler, TaskTable& tasks, Job& job)
        : machine_(machine), scheduler_(scheduler), tasks_(tasks), job_(job) {}

    void begin(Processor& cpu, Task& task, KernelRequest request);
    /// Goes on as far as it can. Call it before each return to the task's own code.
    void resume(Processor& cpu, Task& task);
    /// For a task that `is_execing`, once it is off the CPU.
    void exec(Processor& cpu, Task& task);

private:
    void start_child(Processor& cpu, const Task& parent, TaskId id);
    /// Those that an imported workload has for its other CPUs.
    void start_peers(Processor& cpu, const Task& first);
    void map(Processor& cpu, const Task& task, const Mapping& mapping);
    /// Returns when the task is to go on.
    Time write_to_stm(Processor& cpu, const StmWrite& write);
    void set_affinity(Task& task, std::vector<CpuId> cpus) const;
    void await(Task& task, const Milestone& milestone);
    /// Keeps the first task from exiting, and starts it over once the others have ended.
    void pass_between_rounds(Processor& cpu, Task& first);
    void start_over(Processor& cpu, Task& first);

    LinuxMachine& machine_;
    TaskScheduler& scheduler_;
    TaskTable& tasks_;
    Job& job_;
};

}  // namespace tracefab::os
