#pragma once

#include <deque>
#include <memory>
#include <utility>

#include "files/recording/reader.hpp"
#include "platform/diagnosis.hpp"
#include "software/linux/kernel/task.hpp"

namespace tracefab::os {

/// The tasks of a job and their IDs: those of the recording, in its order, and then the daemons.
class TaskTable {
public:
    explicit TaskTable(std::shared_ptr<RecordingReader> workload) : workload_(std::move(workload)) {}

    const std::vector<RecordedTask>& recorded() const { return workload_->tasks(); }
    std::unique_ptr<Replay> replay(const Task& task) const {
        return std::make_unique<Replay>(workload_, task.number, 0);
    }

    /// Leaves those of the recording, unborn.
    void reset();
    /// The same for all of them but the first.
    void start_over();
    bool has_started_over() const { return has_started_over_; }
    /// Gives it an ID.
    Task& add_daemon(Task task);
    TaskId take_free_id();

    std::deque<Task>& all() { return tasks_; }
    Task& first() { return tasks_.front(); }
    /// By its ID in the recording; null for ID 0.
    Task* find(TaskId id) { return id != TaskId{} ? &tasks_[*workload_->find_task(id)] : nullptr; }
    /// Who waits for whom, when all are blocked.
    Diagnosis diagnose(Time now);

private:
    Task unborn_task(std::size_t number) const;

    std::shared_ptr<RecordingReader> workload_;
    std::deque<Task> tasks_;
    TaskId first_spare_id_{};  ///< Above those of the recording and the daemons.
    TaskId next_free_id_{};
    bool has_started_over_ = false;
};

}  // namespace tracefab::os
