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

struct CapturedProcess;

struct CapturedTask {
    CapturedProcess& process;
    TaskRecorder recorder;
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
    std::optional<CapturedProgram> next_program{};  ///< None if the exec cannot be followed.
    std::string exec_refusal{};
};

struct CapturedProcess {
    TaskId id;
    CapturedProcess* parent = nullptr;
    std::string name;
    std::filesystem::path program;
    std::optional<CapturedImages> images{};  ///< None before the first program is loaded.
    CapturedDescriptors descriptors{};
    CapturedSignals signals{};

    std::vector<CapturedTask*> threads{};      ///< That have not ended.
    std::vector<CapturedProcess*> children{};  ///< That it has not waited for.
    Marks last_traps{};                        ///< Of the threads that have ended.
    Marks own_exits{};                         ///< The calls by which threads have ended themselves alone.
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
class CapturedTree {
public:
    CapturedTree(RecordingContext& context, SharedBoard& board, const CapturedProgram& first_program);

    /// Those that ended stay until sweep().
    std::list<CapturedTask>& tasks() { return tasks_; }
    const std::list<CapturedTask>& tasks() const { return tasks_; }
    CapturedTask* task(TaskId id) const;
    CapturedTask* task_on_host(std::int64_t host_id) const;
    CapturedProcess* process_on_host(std::int64_t host_id) const;
    CapturedProcess& first_process() { return processes_.front(); }
    void sweep();

    /// The parent has entered clone. The task counts only once it is known on the host.
    CapturedTask& begin_child(CapturedTask& parent, qemu::RingNumber ring);
    void abandon_child(CapturedTask& parent);
    void know_on_host(CapturedTask& task, pid_t host_id);
    void release_vfork_parent(CapturedTask& child) const;
    /// The task's exec has killed the other threads.
    void end_other_threads(CapturedTask& task);

    /// Whether the process is gone, and all that it reported has been taken.
    static bool has_finished(const CapturedProcess& process);
    /// Ends the threads that have exited by themselves.
    void end_exited_threads();
    /// The process is gone. If only its wait `status` can tell how it died, its recording stays open for that.
    void end_process(CapturedProcess& process, std::optional<int> status);
    /// No status will come.
    void end_all(const Marks& killers);
    /// Leaves those that are not gone without an end.
    void cut_all();

private:
    void leave_host(CapturedTask& task);
    void end_task(CapturedTask& task, std::optional<int> signal, const Marks& killers);
    void end_threads(CapturedProcess& process, std::optional<int> signal);

    RecordingContext& context_;
    SharedBoard& board_;
    std::deque<CapturedProcess> processes_;
    std::list<CapturedTask> tasks_;
    std::map<TaskId, CapturedTask*> by_id_;
    std::map<pid_t, TaskId> tasks_on_host_;
    std::map<pid_t, CapturedProcess*> processes_on_host_;
};

}  // namespace tracefab
