#pragma once

#include <functional>
#include <optional>

#include "machine/processor.hpp"
#include "machine/records/execution_log.hpp"
#include "software/linux/kernel/task.hpp"
#include "workload/generate/stand_ins.hpp"

namespace tracefab::os {

/// A task whose behaviour is code of ours. It may be on another CPU at each step.
class Daemon {
public:
    struct Step {
        enum class Kind : std::uint8_t { Work, Wait, Exit };

        Kind kind = Kind::Wait;
        Time length;  ///< Of the work.
    };

    virtual ~Daemon() = default;

    /// Acts, and says what it does until its next step.
    virtual Step step(Processor& cpu) = 0;
    /// The workload has ended. The daemon does its last work, and exits.
    virtual void finish() = 0;
    /// The CPUs that it may run on, as for taskset; 0 for all.
    virtual std::uint64_t cpu_mask() const { return 0; }

    /// Set by the kernel. It ends a wait, or makes the next one end at once.
    std::function<void()> wake = [] {};
};

/// A way of tracing the workload. A null task is the idle one.
class Session {
public:
    virtual ~Session() = default;

    /// `first` has not yet started.
    virtual void begin(Processor& cpu, const Task& first, const Mapping& kernel) = 0;
    virtual Daemon* daemon() { return nullptr; }
    /// Completes the session's files when its daemon exits or, if it has none, when the workload ends.
    virtual void end(Processor& cpu) = 0;

    virtual void task_forked(Processor& /*cpu*/, const Task& /*child*/) {}
    /// Also for a task that has no parent. `old_code` is what it had before, if it keeps its ID.
    virtual void task_execed(Processor& /*cpu*/, const Task& /*task*/, const CodeMap* /*old_code*/) {}
    virtual void task_mapped(Processor& cpu, const Task& task, const Mapping& mapping) = 0;
    virtual void task_ended(Processor& /*cpu*/, const Task& /*task*/) {}
    /// Carries out the write, if the session has enabled the STM.
    virtual bool write_to_stm(Processor& /*cpu*/, const StmWrite& /*write*/) { return false; }

    // No time may pass in these four, or another session would count it. Two return how many samples they took.
    virtual void user_code_begins(Processor& /*cpu*/, const Task& /*task*/) {}
    virtual std::uint64_t user_code_ended(Processor& /*cpu*/, const Task& /*task*/, Cpu::Stop /*reason*/) { return 0; }
    /// The kernel is about to run `entry` for the task, and not because of a sample.
    virtual void kernel_work_begins(Processor& /*cpu*/, const Task& /*task*/, const Routine& /*entry*/) {}
    /// Also where none had begun.
    virtual std::uint64_t kernel_work_ended(Processor& /*cpu*/) { return 0; }

    virtual void switching_out(Processor& /*cpu*/, const Task* /*previous*/, const Task* /*next*/) {}
    virtual void switched_in(Processor& /*cpu*/, const Task* /*previous*/, const Task* /*next*/) {}

    /// Hotplug. No task is on the CPU.
    virtual void cpu_goes_down(Processor& /*cpu*/) {}
    virtual void cpu_comes_up(Processor& /*cpu*/) {}

    /// Nothing if the session does not ask for what the CPU now runs at that level.
    virtual std::optional<Coverage> coverage(CpuId cpu, Privilege privilege) const = 0;

    ExecutionLog log;
};

}  // namespace tracefab::os
