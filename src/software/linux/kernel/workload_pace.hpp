#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab::os {

struct Headway {
    Time time;
    std::uint64_t instructions = 0;
};

/// Of one task of the recording, over all its runs. Its time is that in which it ran or waited for a CPU.
struct TaskPace : Headway {
    TaskId id{};  ///< In its first run.
    std::string name;
    Time ready_since = Time::never();
};

/// How far the workload's own tasks got, and how long that took, over all its runs. Its time is from the start of the
/// first task to the end of the last.
struct WorkloadPace : Headway {
    std::vector<TaskPace> tasks;  ///< By their numbers in the recording.

    void note_ready(std::size_t task, TaskId id, Time now) {
        tasks.resize(std::max(tasks.size(), task + 1));
        tasks[task].id = tasks[task].id == TaskId{} ? id : tasks[task].id;
        tasks[task].ready_since = std::min(tasks[task].ready_since, now);
    }
    void note_retired(std::size_t task, std::uint64_t count) {
        instructions += count;
        tasks[task].instructions += count;
    }
    /// It blocks or ends.
    void note_rest(std::size_t task, const std::string& name, Time now) {
        tasks[task].time += now - std::exchange(tasks[task].ready_since, Time::never());
        tasks[task].name = name;
    }
};

}  // namespace tracefab::os
