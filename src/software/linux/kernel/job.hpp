#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "software/linux/kernel/source_cpus.hpp"
#include "software/linux/kernel/task_scheduler.hpp"
#include "software/linux/kernel/task_table.hpp"

namespace tracefab::os {

struct JobPlan {
    std::size_t count = 1;
    std::optional<Time> duration;  ///< In each, the workload starts over until this much time has passed.
    std::function<std::vector<Session*>()> make_sessions;  ///< For the next job.
};

/// One run of the workload under a set of sessions, from its first task to its last. Then the next one begins.
class Job {
public:
    /// Of all the jobs so far.
    struct Result {
        std::optional<Time> cut_time;  ///< Of the first cut, whether or not a task was left to kill.
        std::optional<Diagnosis> stalemate;
        bool has_killed = false;
        bool has_run_out = false;  ///< A task came to the end of a recording that was cut.
        bool has_finished = false;
    };

    Job(LinuxMachine& machine, Executor& executor, TaskScheduler& scheduler, TaskTable& tasks, JobPlan plan)
        : machine_(machine), executor_(executor), scheduler_(scheduler), tasks_(tasks), plan_(std::move(plan)) {}

    /// Pauses the simulation if there is no next one.
    void begin(Processor& cpu);
    /// Kills the tasks. The sessions then end as they would after an exit, and no others begin.
    void cut();

    const std::vector<Session*>& sessions() const { return executor_.sessions; }
    const Result& result() const { return result_; }
    /// Of all the jobs: from 0 to about 1.
    double share_done() const;
    bool has_other_tasks() const { return live_tasks_ > 1; }
    /// Whether the task is to start over when it exits.
    bool has_another_round(const Task& task) const { return task.is_first() && has_rounds() && !is_killing_; }

    SourceCpus& source_cpus() { return source_cpus_; }
    void add_task(Task& task);
    void announce_program(Processor& cpu, const Task& task, const CodeMap* old_code) const;
    void note_run_out() { result_.has_run_out = true; }
    void block_until(Task& task, Time time);
    /// Cuts the job if every task waits for ever.
    void check_for_stalemate();
    /// Those that have this daemon, or none.
    void end_sessions(Processor& cpu, const Daemon* daemon) const;
    void end_task(Processor& cpu, Task& task);

private:
    /// A round without an instruction might take no time.
    bool has_rounds() const { return plan_.duration && tasks_.recorded().front().instructions != 0; }
    void start_first_task(Processor& cpu, Task& first);
    void start_daemon(Processor& cpu, Daemon& daemon);
    void end_workload(Processor& cpu);
    void kill_tasks();

    LinuxMachine& machine_;
    Executor& executor_;
    TaskScheduler& scheduler_;
    TaskTable& tasks_;
    JobPlan plan_;
    SourceCpus source_cpus_{machine_, tasks_.recorded()};
    Result result_;
    std::uint64_t number_ = 0;  ///< By which a timer can tell that it is of an earlier job.
    std::size_t live_tasks_ = 0;
    std::size_t live_daemons_ = 0;
    std::size_t timed_blocks_ = 0;
    Time began_;
    bool is_time_up_ = false;
    bool is_killing_ = false;
};

}  // namespace tracefab::os
