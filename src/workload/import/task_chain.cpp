#include "workload/import/task_chain.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "files/elf/symbols.hpp"
#include "files/elf/writer.hpp"
#include "files/perf/symfs.hpp"
#include "workload/capture/final_recording.hpp"
#include "workload/generate/stand_ins.hpp"

namespace tracefab::imports {
namespace {

void write_stop(Tasks::Task& task, KernelRequest request) {
    request.starts = std::exchange(task.starts, {});
    task.writer.add({TrapKind::Interrupt, task.stopped_at}, request);
}

/// Gives a kernel's code a file of its own, in the form that perf needs of a module.
Mapping as_module(const Mapping& mapping, const Isa& isa) {
    const ByteView code = ByteView(*mapping.file).subspan(mapping.file_offset, mapping.size);
    ElfProgram program{isa.elf_machine, isa.elf_flags, mapping.start, mapping.start, {code.begin(), code.end()}};
    for (const CodeSymbol& symbol : code_symbols(*mapping.file)) {
        if (const std::uint64_t place = symbol.offset - mapping.file_offset; place < mapping.size && symbol.size != 0) {
            program.symbols.push_back({symbol.name, mapping.start + place, symbol.size});
        }
    }
    if (program.symbols.empty()) {
        return {mapping.start, mapping.size, 0, mapping.path, std::make_shared<const Bytes>(std::move(program.code))};
    }
    Mapping module = elf_image(program, mapping.path);
    module.size = mapping.size;
    return module;
}

CodeMap code_for_recording(const CodeTable& table) {
    CodeMap code = table.used_code();
    for (Mapping& mapping : code) {
        mapping = is_kernel_address(mapping.start) ? as_module(mapping, table.isa()) : mapping;
    }
    return code;
}

}  // namespace

Tasks::Task& Tasks::add(const SourceTask& source, const Isa& isa, CpuId cpu, TaskId parent) {
    if (tasks_.size() == most) {
        throw std::length_error(
            fmt::format("it has more than {} tasks, counting each once for each CPU, which is the limit", most));
    }
    if (tasks_.empty()) {
        // A replay's files hold these too.
        for (const Mapping& stand_in : {make_stand_in_kernel(isa).image, make_stand_in_tool(isa).image}) {
            path_for(stand_in);
        }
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
            for (const Mapping& mapping :
                 used.contains(table) ? used[table] : used[table] = code_for_recording(*table)) {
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
