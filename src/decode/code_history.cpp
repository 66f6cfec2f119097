#include "decode/code_history.hpp"

#include <iterator>

namespace tracefab::decode {
namespace {

template <class Value>
const Value* version_at(const std::map<TaskId, std::map<CodeHistory::Moment, Value>>& by_task, TaskId task,
                        CodeHistory::Moment moment) {
    const auto versions = by_task.find(task);
    if (versions == by_task.end()) {
        return nullptr;
    }
    const auto after = versions->second.upper_bound(moment);
    return &(after == versions->second.begin() ? after : std::prev(after))->second;
}

}  // namespace

void CodeHistory::map_kernel(const perf::KernelMmap& record, std::span<const Mapping> kcore) {
    kernel_ = kcore.empty() ? AddressSpace(images_.code_of(record)) : AddressSpace(kcore);
}

void CodeHistory::map_module(const perf::ModuleMmap& record) {
    kernel_.map({record.start, record.size, record.file_offset, record.path, images_.image_of({.path = record.path})});
}

void CodeHistory::apply(const perf::Record& record, const perf::Origin& origin, Moment moment) {
    add_thread(origin.pid, origin.tid, moment);
    follow_name(record, origin.tid, moment);
    if (const auto* mmap = std::get_if<perf::Mmap2>(&record)) {
        map(*mmap, moment);
    } else if (const auto* fork = std::get_if<perf::Fork>(&record); fork != nullptr && origin.tid == origin.pid) {
        const Space inherited = latest_space(fork->parent_pid);
        spaces_[origin.pid][moment] = inherited;
    } else if (const auto* comm = std::get_if<perf::Comm>(&record); comm != nullptr && comm->exec && is_timed_) {
        spaces_[origin.pid][moment] = std::make_shared<AddressSpace>();
    } else if (const auto* change = std::get_if<perf::Switch>(&record); change != nullptr && change->cpu_wide) {
        add_thread(change->other_pid, change->other_tid, moment);
    }
}

void CodeHistory::add_thread(TaskId process, TaskId thread, Moment moment) {
    // Linux gives -1 for the IDs of a task that is nearly gone.
    if (process == perf::any_task || thread == perf::any_task) {
        return;
    }
    Versions<TaskId>& versions = process_of_thread_[thread];
    if (versions.empty() || versions.rbegin()->second != process) {
        versions[moment] = process;
    }
}

void CodeHistory::follow_name(const perf::Record& record, TaskId thread, Moment moment) {
    if (const auto* comm = std::get_if<perf::Comm>(&record)) {
        names_[thread][moment] = comm->name;
    } else if (const auto* fork = std::get_if<perf::Fork>(&record)) {
        if (const std::string* inherited = version_at(names_, fork->parent_tid, moment)) {
            names_[thread][moment] = *inherited;
        }
    }
}

void CodeHistory::map(const perf::Mmap2& record, Moment moment) {
    const Mapping mapping{record.start, record.size, record.file_offset, record.path, images_.image_of(record)};
    Space& latest = latest_space(record.origin.pid);
    Space& changed = latest->overlaps(mapping) ? spaces_[record.origin.pid][moment] = latest : latest;
    if (changed.use_count() > 1) {
        changed = std::make_shared<AddressSpace>(*changed);
    }
    changed->map(mapping);
}

CodeHistory::Space& CodeHistory::latest_space(TaskId process) {
    Versions<Space>& versions = spaces_[process];
    if (versions.empty()) {
        versions[0] = std::make_shared<AddressSpace>();
    }
    return versions.rbegin()->second;
}

std::vector<const AddressSpace*> CodeHistory::spaces_of(TaskId thread) const {
    std::vector<const AddressSpace*> all;
    const TaskId* process = version_at(process_of_thread_, thread, SIZE_MAX);
    if (const auto versions = process != nullptr ? spaces_.find(*process) : spaces_.end(); versions != spaces_.end()) {
        for (const auto& [moment, space] : versions->second) {
            all.push_back(space.get());
        }
    }
    return all;
}

Code CodeHistory::code_of(TaskId thread, Moment moment) const {
    const TaskId* process = version_at(process_of_thread_, thread, moment);
    const Space* space = process != nullptr ? version_at(spaces_, *process, moment) : nullptr;
    const std::string* name = version_at(names_, thread, moment);
    return {.user = space != nullptr ? space->get() : nullptr,
            .kernel = &kernel_,
            .task_name = name != nullptr ? *name : std::string_view{}};
}

}  // namespace tracefab::decode
