#include "workload/import/task_chain.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "files/perf/symfs.hpp"
#include "workload/capture/final_recording.hpp"

namespace tracefab::imports {
namespace {

void write_stop(Tasks::Task& task, KernelRequest request) {
    request.starts = std::exchange(task.starts, {});
    task.writer.add({TrapKind::Interrupt, task.stopped_at}, request);
}

}  // namespace

Tasks::Task& Tasks::add(const SourceTask& source, const Isa& isa, CpuId cpu, TaskId parent) {
    if (tasks_.size() == most) {
        throw std::length_error(
            fmt::format("it has more than {} tasks, counting each once for each CPU, which is the limit", most));
    }
    // A replay needs IDs above these for tasks of its own.
    const bool keeps_id = source.id > TaskId{} && raw(*source.id) <= recording::highest_task_id - most;
    TaskId id = keeps_id && !ids_.contains(*source.id) ? *source.id : first_task_id;
    while (!ids_.insert(id).second) {
        id = TaskId{raw(id) + 1};
    }
    TaskWriter& writer = writer_.add_task({.id = id, .parent = parent, .isa = &isa, .name = source.name});
    writer.set_source({cpu});
    return tasks_.emplace_back(Task{writer, id});
}

std::string Tasks::path_for(const Mapping& mapping) {
    std::string wanted = image_path(mapping.path).string();
    wanted = recording::is_safe_image_path(wanted + "~99999") && !wanted.ends_with('/') ? wanted : "/image";
    std::string path = wanted;
    for (unsigned number = 2;; ++number) {
        const std::shared_ptr<const Bytes>& first = images_.try_emplace(path, mapping.file).first->second;
        if (first == mapping.file || *first == *mapping.file) {
            return path;
        }
        path = fmt::format("{}~{}", wanted, number);
    }
}

void Tasks::add_code() {
    std::size_t mappings = 0;
    std::map<const CodeTable*, CodeMap> used;
    for (Task& task : tasks_) {
        std::multimap<Address, Mapping> code;
        for (const CodeTable* table : task.code) {
            for (const Mapping& mapping : used.contains(table) ? used[table] : used[table] = table->used_code()) {
                code.emplace(mapping.start, mapping);
            }
        }
        if (mappings += code.size(); mappings > recording::most_mappings) {
            throw std::length_error(
                fmt::format("its tasks have more than {} mappings, which is the limit", recording::most_mappings));
        }
        for (auto& [start, mapping] : code) {
            mapping.path = path_for(mapping);
            task.writer.add_initial_mapping(mapping);
        }
    }
}

void TaskChain::switch_to(const SourceTask& next, const Isa& isa, Address stopped_at) {
    Tasks::Task*& task = known_[{next.id, next.space}];
    if (current_ != nullptr) {
        current_->stopped_at = stopped_at;
        ++current_->traps;
    }
    if (task != nullptr) {
        write_stop(*task, {.awaits = {{current_->id, current_->traps}}});
    } else {
        task = in_order_.emplace_back(&tasks_.add(next, isa, cpu_, current_ != nullptr ? current_->id : TaskId{}));
        if (current_ != nullptr) {
            current_->starts = task->id;
        }
    }
    current_ = task;
}

void TaskChain::finish(Address stopped_at, Cycle lead) {
    if (current_ != nullptr) {
        current_->stopped_at = stopped_at;
        in_order_.front()->writer.set_source({cpu_, lead});
    }
    for (Tasks::Task* task : in_order_) {
        write_stop(*task, {.exits = true});
    }
}

}  // namespace tracefab::imports
