#include "software/linux/kernel/task_table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracefab::os {
namespace {

std::string title_of(const Task& task) {
    return fmt::format("task {} ({})", raw(task.id), task.name);
}

}  // namespace

Task TaskTable::unborn_task(std::size_t number) const {
    const RecordedTask& task = recorded()[number];
    const TaskId process = task.thread_of != TaskId{} ? task.thread_of : task.id;
    return {.id = task.id, .process = process, .name = task.name, .number = number};
}

void TaskTable::reset() {
    tasks_.clear();
    while (tasks_.size() < recorded().size()) {
        tasks_.push_back(unborn_task(tasks_.size()));
    }
    next_free_id_ = first_spare_id_ = TaskId{raw(std::ranges::max_element(tasks_, {}, &Task::id)->id) + 1};
    has_started_over_ = false;
}

void TaskTable::start_over() {
    has_started_over_ = true;
    for (std::size_t number = 1; number < recorded().size(); ++number) {
        tasks_[number] = unborn_task(number);
    }
}

Task& TaskTable::add_daemon(Task task) {
    task.id = task.process = first_spare_id_;
    next_free_id_ = first_spare_id_ = TaskId{raw(task.id) + 1};
    return tasks_.emplace_back(std::move(task));
}

TaskId TaskTable::take_free_id() {
    const TaskId id = raw(next_free_id_) <= recording::highest_task_id ? next_free_id_ : first_spare_id_;
    next_free_id_ = TaskId{raw(id) + 1};
    return id;
}

Diagnosis TaskTable::diagnose(Time now) {
    Diagnosis diagnosis{.time = now, .is_of_workload = true};
    for (const Task& task : tasks_) {
        if (task.daemon != nullptr || task.state != Task::State::Blocked || task.is_between_rounds()) {
            continue;
        }
        Diagnosis::Blockage blockage{.component = title_of(task), .since = task.blocked_since, .is_root = true};
        std::string awaited;
        for (const Milestone& milestone : task.request->awaits) {
            const Task* other = find(milestone.task);
            if (other == nullptr) {
                awaited += ", and for a child that will never come";
            } else if (!other->has_reached(milestone)) {
                blockage.waits_for.push_back(title_of(*other));
                awaited +=
                    ", and for " + title_of(*other) + (milestone.traps == Milestone::exit ? " to end" : " to wake it");
            }
        }
        blockage.text = blockage.component + " waits" + awaited.substr(std::string_view(", and").size());
        diagnosis.since = std::max(diagnosis.since, blockage.since);
        diagnosis.blockages.push_back(std::move(blockage));
    }
    return diagnosis;
}

}  // namespace tracefab::os
