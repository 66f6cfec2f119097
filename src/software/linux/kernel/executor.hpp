#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "software/linux/linux_machine.hpp"
#include "software/linux/session.hpp"
#include "workload/generate/stand_ins.hpp"

namespace tracefab::os {

/// Runs code on CPUs, and logs it for the sessions that ask for it.
///
/// The kernel's and the tool's own code is replayed only where some session asks for it. Elsewhere it would leave no
/// trace, and the times that parameters give it pass all the same. Beside an imported workload, which has its own
/// kernel or none, the kernel's code is never replayed.
class Executor {
public:
    Executor(LinuxMachine& machine, const Platform& platform, std::span<const RecordedTask> workload);

    const StandInKernel& kernel() const { return kernel_; }
    const StandInTool& tool() const { return tool_; }
    const Routine& entry_for(Cpu::Stop reason) const {
        return reason == Cpu::Stop::Trap ? kernel_.trap_entry : kernel_.interrupt_entry;
    }

    /// Until it enters the kernel. `follows_on`: it has not left the CPU since it last ran.
    Cpu::Stop run_task(Processor& cpu, Task& task, bool follows_on);
    void enter_kernel(Processor& cpu, const Task& task, Cpu::Stop reason);
    void return_to_user(Processor& cpu, Task& task);
    void run_kernel(Processor& cpu, const Task* task, const Routine& routine);
    void leave_idle(Processor& cpu);
    /// Spends some of `most` as the tool does.
    void run_tool(Processor& cpu, const Task& task, Time most);
    /// Breaks off the kernel's and the tool's code, in which a tracer may stall a CPU for ever, and replays no more.
    void abandon_routines();
    bool has_abandoned() const { return has_abandoned_; }

    std::vector<Session*> sessions;

private:
    bool is_wanted(const Processor& cpu, Privilege privilege) const;
    /// What a session gets that believes it has the CPU's tracer.
    Coverage service_on(CpuId cpu) const;
    /// Why the first session that asks for what the CPU runs, and does not have it traced, goes without.
    std::optional<Coverage> why_untraced(CpuId cpu, Privilege privilege, Coverage service) const;
    Context context_of(const Task* task, Privilege privilege) const;
    void return_to(Processor& cpu, const Task& task, Address target);
    /// `events` are those of `routine`, but for where the last branch leads.
    void run_routine(Processor& cpu, const Task* task, Privilege privilege, const Routine& routine, Routine events);
    template <class Run>
    std::uint64_t logged(Processor& cpu, Privilege privilege, std::shared_ptr<const CodeMap> code, Segment segment,
                         bool follows_on, Run&& run);

    LinuxMachine& machine_;
    /// The logs point into these, and outlive the kernel.
    std::shared_ptr<const std::pair<StandInKernel, StandInTool>> stand_ins_;
    const StandInKernel& kernel_;
    const StandInTool& tool_;
    std::shared_ptr<const CodeMap> kernel_code_;
    std::vector<const TraceEncoder*> tracers_;
    std::vector<const Component*> tracer_parts_;  ///< The same.
    std::set<CpuId> in_routine_;
    bool is_imported_;
    bool has_abandoned_ = false;
};

}  // namespace tracefab::os
