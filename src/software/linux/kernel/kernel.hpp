#pragma once

#include <memory>

#include "software/linux/coresight/bus.hpp"
#include "software/linux/kernel/cpu_power.hpp"
#include "software/linux/kernel/system_calls.hpp"

namespace tracefab::os {

/// Boots, and is then each CPU's loop: idle, run a task until it must leave, and switch. It pauses the simulation after
/// the last job.
class Kernel : public sc_core::sc_module {
public:
    /// The job is cut at the limit, and when a hang has outlasted the user's patience.
    Kernel(const sc_core::sc_module_name& name, LinuxMachine& machine, const Platform& platform, CoresightBus& devices,
           std::shared_ptr<RecordingReader> workload, JobPlan jobs, Time limit);

    /// Brings the limit forward to the present.
    void cut_short() { set_limit(now()); }

    Time now() const { return machine_.now(); }
    const WorkloadPace& pace() const { return scheduler_.pace; }
    double share_done() const { return job_.share_done(); }
    const Job::Result& result() const { return job_.result(); }
    bool has_aborted() const { return has_aborted_; }

private:
    void start_of_simulation() override;
    void boot(Processor& cpu);
    void set_limit(Time time);
    /// A real kernel would die. This one ends the job, so that its files show what came before.
    void take_abort(Processor& cpu, Address address);

    [[noreturn]] void schedule(Processor& cpu);
    /// Each returns when the CPU is to switch.
    void idle(Processor& cpu);
    void run_task(Processor& cpu, Task& task);
    void run_daemon(Processor& cpu, Task& task);
    void switch_from(Processor& cpu, Task* previous);
    void put_away(Processor& cpu, Task& task);

    /// These two stop the counters of all sessions before any sample takes its time.
    void end_user_code(Processor& cpu, const Task& task, Cpu::Stop reason);
    void end_kernel_work(Processor& cpu);
    void handle_samples(Processor& cpu, std::uint64_t samples, Time each);

    LinuxMachine& machine_;
    CoresightBus& devices_;
    Time limit_;
    Turnstile turnstile_{"turnstile"};
    TaskTable tasks_;
    Executor executor_;
    TaskScheduler scheduler_{machine_};
    Job job_;
    SystemCalls calls_{machine_, scheduler_, tasks_, job_};
    CpuPower power_{machine_, devices_, scheduler_, job_};
    bool has_aborted_ = false;
};

}  // namespace tracefab::os
