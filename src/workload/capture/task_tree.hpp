#pragma once

#include <sys/types.h>

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workload/capture/channels.hpp"
#include "workload/capture/signals.hpp"
#include "workload/capture/task_recorder.hpp"

namespace tracefab {

struct GuestProcess;

struct GuestTask {
    GuestProcess& process;
    GuestRecorder recorder;
    std::optional<RingReader> ring;  ///< None once the task is gone from the host.
    pid_t host_id = 0;               ///< Zero until it is known to exist.
    bool has_ended = false;          ///< Its recording is complete.
    qemu::Stamp latest_stamp = 0;
    std::uint64_t exit_futex = 0;  ///< What Linux clears and wakes when it exits.
    TaskId vfork_parent{};         ///< Held until this task execs or ends.

    // Of the open system call.
    TaskId child{};
    Marks wakers{};
    std::shared_ptr<Channel> channel{};
    std::string exec_path{};
    std::optional<GuestProgram> next_program{};  ///< None if the exec cannot be followed.
    std::string exec_refusal{};
};

struct GuestProcess {
    TaskId id;
    GuestProcess* parent = nullptr;
    std::string name;
    std::filesystem::path program;
    std::optional<GuestImages> images{};  ///< None before the first program is loaded.
    GuestDescriptors descriptors{};
    GuestSignals signals{};

    std::vector<GuestTask*> threads{};      ///< That have not ended.
    std::vector<GuestProcess*> children{};  ///< That it has not waited for.
    Marks last_traps{};                     ///< Of the threads that have ended.
    Marks own_exits{};                      ///< The calls by which threads have ended themselves alone.
    std::map<std::uint64_t, Mark> exit_futexes{};
    std::optional<Mark> exit_group{};
    bool is_gone = false;       ///< From the host. Its threads may still lack the signal that they died of.
    bool is_announced = false;  ///< Its parent's SIGCHLD handler has run for it.
    Marks killers{};
    TaskId victim{};  ///< The thread that took its fatal signal, if that is known.

    /// The ends of all its threads. Only once it is gone.
    Marks ends() const;
};

/// The processes and threads of a capture, from birth to death.
class GuestTree {
public:
    GuestTree(RecordingContext& context, SharedBoard& board, const GuestProgram& first_program);

    /// Those that ended stay until sweep().
    std::list<GuestTask>& tasks() { return tasks_; }
    const std::list<GuestTask>& tasks() const { return tasks_; }
    GuestTask* task(TaskId id) const;
    GuestTask* task_on_host(std::int64_t host_id) const;
    GuestProcess* process_on_host(std::int64_t host_id) const;
    GuestProcess& first_process() { return processes_.front(); }
    void sweep();

    /// The parent has entered clone. The task counts only once it is known on the host.
    GuestTask& begin_child(GuestTask& parent, qemu::RingNumber ring);
    void abandon_child(GuestTask& parent);
    void know_on_host(GuestTask& task, pid_t host_id);
    void release_vfork_parent(GuestTask& child) const;
    /// The task's exec has killed the other threads.
    void end_other_threads(GuestTask& task);

    /// Whether the process is gone, and all that it reported has been taken.
    static bool has_finished(const GuestProcess& process);
    /// Ends the threads that have exited by themselves.
    void end_exited_threads();
    /// The process is gone. If only its wait `status` can tell how it died, its recording stays open for that.
    void end_process(GuestProcess& process, std::optional<int> status);
    /// No status will come.
    void end_all(const Marks& killers);
    /// Leaves those that are not gone without an end.
    void cut_all();

private:
    void leave_host(GuestTask& task);
    void end_task(GuestTask& task, std::optional<int> signal, const Marks& killers);
    void end_threads(GuestProcess& process, std::optional<int> signal);

    RecordingContext& context_;
    SharedBoard& board_;
    std::deque<GuestProcess> processes_;
    std::list<GuestTask> tasks_;
    std::map<TaskId, GuestTask*> by_id_;
    std::map<pid_t, TaskId> tasks_on_host_;
    std::map<pid_t, GuestProcess*> processes_on_host_;
};

}  // namespace tracefab
