#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "files/recording_reader.hpp"
#include "os/coresight/bus.hpp"
#include "os/executor.hpp"
#include "os/run_queues.hpp"

namespace tracefab::os {

/// Boots, runs the workload on every CPU under one set of sessions after another, and pauses the simulation.
///
/// kernel.cpp has the life of a job, scheduling.cpp what each CPU does, and system_calls.cpp what a trap does.
class Kernel : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Kernel;
    /// Gives the sessions for the run of the workload with that number, from 0; or none after the last.
    using Jobs = std::function<std::vector<Session*>(std::size_t number)>;

    /// At the limit, when a hang has outlasted the user's patience, and when every task waits for ever, the tasks are
    /// killed. The sessions then end as they would after an exit, and no others begin.
    Kernel(const sc_core::sc_module_name& name, Machine& machine, const Platform& platform, CoresightBus& devices,
           std::shared_ptr<RecordingReader> workload, Jobs jobs, Time limit);

    bool has_killed() const { return has_killed_; }
    /// Who waits for whom, if the workload could not finish.
    const std::optional<Diagnosis>& stalemate() const { return stalemate_; }

private:
    /// What a CPU keeps while a task is on it.
    struct Core {
        bool in_user = false;
        bool must_switch = false;
        bool slice_is_timed = false;
        Time since;
        std::uint64_t visit = 0;  ///< Counts switches, so that a timer can tell that it is stale.
    };

    void start_of_simulation() override;
    void begin_job(Processor& cpu);
    void start_first_task(Processor& cpu, Task& first);
    void start_daemon(Processor& cpu, Daemon& daemon);
    void end_task(Processor& cpu, Task& task);
    void end_workload(Processor& cpu);
    void kill_all();
    void check_for_stalemate();

    void schedule(Processor& cpu);
    void idle(Processor& cpu);
    /// Each returns when the task is to leave the CPU.
    void run_task(Processor& cpu, Task& task);
    void run_daemon(Processor& cpu, Task& task);
    bool must_leave(const Processor& cpu, const Task& task) const;
    void switch_from(Processor& cpu, Task* previous);
    void put_away(Processor& cpu, Task& task);
    void make_runnable(Task& task, std::uint64_t from);
    void unblock(Task& task);
    void block_until(Task& task, Time time);
    void interrupt(CpuId cpu);
    void set_timer(CpuId cpu, Time time, std::function<void()> action);
    void set_timers(Processor& cpu, Task& task);
    void time_slice(CpuId cpu);
    void tick(CpuId cpu, Time after);

    void begin_request(Processor& cpu, Task& task, KernelRequest request);
    static void continue_request(Task& task);
    void start_child(Processor& cpu, const Task& parent, TaskId id);
    void set_affinity(Task& task, std::vector<CpuId> cpus) const;
    void await(Task& task, const Milestone& milestone);
    void release_waiters(Task& task, std::uint64_t traps);
    void exec(Processor& cpu, Task& task);
    void announce_program(Processor& cpu, const Task& task, const CodeMap* old_code);
    Task& task_with(TaskId recorded_id) { return tasks_[*workload_->find_task(recorded_id)]; }

    Machine& machine_;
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
    TaskId next_free_id_{};

    bool is_killing_ = false;
    bool has_killed_ = false;
    std::optional<Diagnosis> stalemate_;
};

}  // namespace tracefab::os
