#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "files/recording/reader.hpp"
#include "software/linux/coresight/bus.hpp"
#include "software/linux/kernel/executor.hpp"
#include "software/linux/kernel/run_queues.hpp"
#include "software/linux/kernel/workload_pace.hpp"

namespace tracefab::os {

/// Boots, runs the workload on every CPU under one set of sessions after another, and pauses the simulation.
///
/// kernel.cpp has the life of a job, rounds.cpp how its workload starts over, scheduling.cpp what each CPU does, and
/// system_calls.cpp what a trap does.
class Kernel : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Kernel;
    /// A job is one run of the workload.
    struct Jobs {
        std::size_t count = 1;
        std::optional<Time> duration;  ///< In each, the workload starts over until this much time has passed.
        std::function<std::vector<Session*>()> make_sessions;  ///< For the next job.
    };

    /// At the limit, when a hang has outlasted the user's patience, and when every task waits for ever, the tasks are
    /// killed. The sessions then end as they would after an exit, and no others begin.
    Kernel(const sc_core::sc_module_name& name, LinuxMachine& machine, const Platform& platform, CoresightBus& devices,
           std::shared_ptr<RecordingReader> workload, Jobs jobs, Time limit);

    /// Brings the limit forward to the present.
    void cut_short();

    Time now() const { return machine_.processors.front().now(); }
    bool has_killed() const { return has_killed_; }
    /// When the limit, a hang or a stalemate first struck, whether or not a task was left to kill.
    std::optional<Time> cut_time() const { return cut_time_; }
    /// Whether a task came to the end of a recording that was cut.
    bool has_run_out() const { return has_run_out_; }
    bool has_finished() const { return has_finished_; }
    const WorkloadPace& pace() const { return pace_; }
    /// Of all the jobs: from 0 to about 1.
    double share_done() const;
    /// Who waits for whom, if the workload could not finish.
    const std::optional<Diagnosis>& stalemate() const { return stalemate_; }

private:
    /// What a CPU keeps while a task is on it.
    struct Core {
        bool in_user = false;
        bool must_switch = false;
        bool holds_interrupts = false;  ///< For a task that they have kept from running.
        bool slice_is_timed = false;
        Time since;
        std::uint64_t retired_before = 0;  ///< The CPU's count when it last went to user code.
        std::uint64_t visit = 0;           ///< Counts switches, so that a timer can tell that it is stale.
    };

    void start_of_simulation() override;
    void set_limit(Time time);
    void begin_job(Processor& cpu);
    Task unborn_task(std::size_t number) const;
    void start_first_task(Processor& cpu, Task& first);
    void start_daemon(Processor& cpu, Daemon& daemon);
    void end_task(Processor& cpu, Task& task);
    void end_workload(Processor& cpu);
    void kill_all();
    /// Breaks off the work of the kernel and the tool, which has outlasted the tasks for too long.
    void abandon_work();
    void kill_tasks();
    void check_for_stalemate();
    /// The action is dropped if its job is over by then.
    void set_job_timer(Time time, std::function<void()> action);
    TaskId take_free_id();
    std::vector<CpuId> cpus_in(std::uint64_t mask) const;

    bool has_rounds() const;
    /// Keeps the first task from exiting, and starts it over once the others have ended.
    void pass_between_rounds(Processor& cpu, Task& first);
    void start_over(Processor& cpu, Task& first);

    void schedule(Processor& cpu);
    void idle(Processor& cpu);
    /// Each returns when the task is to leave the CPU.
    void run_task(Processor& cpu, Task& task);
    Cpu::Stop run_user_code(Processor& cpu, Task& task, bool follows_on);
    /// Gives the task as much time without interrupts as they have just taken from it.
    void hold_interrupts(Processor& cpu, const Task& task);
    /// These two stop the counters of all sessions before any sample takes its time.
    void end_user_code(Processor& cpu, const Task& task, Cpu::Stop reason);
    void end_kernel_work(Processor& cpu);
    void handle_samples(Processor& cpu, std::uint64_t samples, Time each);
    void run_daemon(Processor& cpu, Task& task);
    bool must_leave(const Processor& cpu, const Task& task) const;
    void switch_from(Processor& cpu, Task* previous);
    void put_away(Processor& cpu, Task& task);
    void make_runnable(Task& task, std::uint64_t from);
    void unblock(Task& task);
    void block_until(Task& task, Time time);
    bool takes_interrupts(CpuId cpu) const;
    void interrupt(CpuId cpu);
    void set_timer(CpuId cpu, Time time, std::function<void()> action);
    void set_timers(Processor& cpu, Task& task);
    void time_slice(CpuId cpu);
    void tick(CpuId cpu, Time after);

    void begin_request(Processor& cpu, Task& task, KernelRequest request);
    static void continue_request(Task& task);
    void start_child(Processor& cpu, const Task& parent, TaskId id);
    void map(Processor& cpu, const Task& task, const Mapping& mapping);
    void set_affinity(Task& task, std::vector<CpuId> cpus) const;
    void await(Task& task, const Milestone& milestone);
    void release_waiters(Task& task, std::uint64_t traps);
    void exec(Processor& cpu, Task& task);
    void announce_program(Processor& cpu, const Task& task, const CodeMap* old_code);
    Task& task_with(TaskId recorded_id) { return tasks_[*workload_->find_task(recorded_id)]; }

    LinuxMachine& machine_;
    CoresightBus& devices_;
    std::shared_ptr<RecordingReader> workload_;
    Jobs jobs_;
    Time limit_;
    Turnstile turnstile_{"turnstile"};
    Executor executor_;
    RunQueues queues_;
    std::vector<Core> cores_;

    std::size_t jobs_begun_ = 0;
    std::vector<Session*> sessions_;
    std::deque<Task> tasks_;  ///< Those of the recording, in its order, and then the daemons.
    std::size_t live_tasks_ = 0;
    std::size_t live_daemons_ = 0;
    std::size_t blocked_tasks_ = 0;
    std::size_t timed_blocks_ = 0;
    TaskId first_spare_id_{};  ///< Above those of the recording and the daemons.
    TaskId next_free_id_{};
    Time job_began_;
    bool has_started_over_ = false;
    bool is_time_up_ = false;
    bool is_killing_ = false;

    WorkloadPace pace_;
    std::optional<Time> cut_time_;
    bool has_killed_ = false;
    bool is_overdue_ = false;
    bool has_run_out_ = false;
    bool has_finished_ = false;
    std::optional<Diagnosis> stalemate_;
};

}  // namespace tracefab::os
