#include "machine/records/task_slices.hpp"

#include <algorithm>
#include <utility>

namespace tracefab {

void TaskSlices::begin(CpuId cpu, TaskId task, const std::string& name, TaskSlice::Kind kind, Time now) {
    const auto [entry, is_new] = name_indexes_.try_emplace(name, names_.size());
    if (is_new) {
        names_.push_back(name);
    }
    running_[cpu] = {.start = now, .cpu = cpu, .task = task, .name = entry->second, .kind = kind};
}

void TaskSlices::end(CpuId cpu, Time now) {
    if (auto running = running_.extract(cpu)) {
        running.mapped().end = now;
        add(running.mapped());
    }
    while (slices_.size() > std::max(most, latest_.size())) {
        grain_ = std::max(grain_ * 2, microseconds(1));
        latest_.clear();
        for (const TaskSlice& slice : std::exchange(slices_, {})) {
            add(slice);
        }
    }
}

void TaskSlices::end_all(Time now) {
    while (!running_.empty()) {
        end(running_.begin()->first, now);
    }
}

std::string TaskSlices::name_of(const TaskSlice& slice) const {
    return slice.kind == TaskSlice::Kind::Several ? "several tasks" : names_[slice.name];
}

void TaskSlices::add(const TaskSlice& slice) {
    const auto [latest, is_first] = latest_.try_emplace(slice.cpu, slices_.size());
    if (is_first || slice.end - slices_[latest->second].start >= grain_) {
        latest->second = slices_.size();
        slices_.push_back(slice);
        return;
    }
    TaskSlice& joined = slices_[latest->second];
    joined.end = slice.end;
    if (joined.task != slice.task || joined.name != slice.name || joined.kind != slice.kind) {
        joined.kind = TaskSlice::Kind::Several;
    }
}

}  // namespace tracefab
