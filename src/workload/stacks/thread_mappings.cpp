#include "workload/stacks/thread_mappings.hpp"

#include <optional>
#include <set>

#include "files/recording/reader.hpp"

namespace tracefab {

const AddressSpace& ThreadMappings::made_by(std::size_t task) {
    const auto [entry, is_new] = made_.try_emplace(task);
    for (std::size_t number = 0; is_new && number < recording_.chunk_count(task); ++number) {
        for (const RecordedTrap& trap : recording_.read_traps(task, number)) {
            for (const Mapping& mapping : trap.request.mappings) {
                entry->second.map(mapping);
            }
        }
    }
    return entry->second;
}

std::vector<std::size_t> ThreadMappings::threads_around(std::size_t task) const {
    const std::vector<RecordedTask>& tasks = recording_.tasks();
    const auto process_of = [&](std::size_t index) {
        return tasks[index].thread_of != TaskId{} ? tasks[index].thread_of : tasks[index].id;
    };
    std::set<std::size_t> line;
    std::set<TaskId> processes;
    for (std::optional<std::size_t> next = task; next && line.insert(*next).second;
         next = recording_.find_task(tasks[*next].parent)) {
        processes.insert(process_of(*next));
    }
    std::vector<std::size_t> threads;
    for (std::size_t index = tasks.size(); index-- > 0;) {
        if (index != task && processes.contains(process_of(index))) {
            threads.push_back(index);
        }
    }
    return threads;
}

const Mapping* ThreadMappings::find(std::size_t task, Address address) {
    for (const std::size_t thread : threads_around(task)) {
        if (const Mapping* mapping = made_by(thread).mapping_at(address)) {
            return mapping;
        }
    }
    return nullptr;
}

}  // namespace tracefab
