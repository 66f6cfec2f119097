#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "files/recording/writer.hpp"
#include "workload/import/code_table.hpp"

namespace tracefab::imports {

/// A task as the source knows it. One whose code has changed counts as another.
struct SourceTask {
    std::optional<TaskId> id;
    const AddressSpace* space = nullptr;
    std::string name;

    bool operator==(const SourceTask& other) const { return id == other.id && space == other.space; }
};

/// The tasks of an imported recording.
class Tasks {
public:
    static constexpr std::size_t most = 16384;

    struct Task {
        TaskWriter& writer;
        TaskId id;
        Privilege privilege = Privilege::User;
        std::set<const CodeTable*> code{};
        std::uint64_t traps = 0;  ///< Into the kernel, the one that it waits in too.
        // That one is written when it is known what the task waits for.
        Address stopped_at{};
        TaskId starts{};
    };

    explicit Tasks(RecordingWriter& writer) : writer_(writer) {}

    /// Throws std::length_error beyond `most`.
    Task& add(const SourceTask& source, const Isa& isa, CpuId cpu, TaskId parent);
    bool empty() const { return tasks_.empty(); }
    /// Gives each the code that it ran.
    void add_code();

private:
    std::string path_for(const Mapping& mapping);

    RecordingWriter& writer_;
    std::deque<Task> tasks_;
    std::set<TaskId> ids_;
    std::map<std::string, std::shared_ptr<const Bytes>> images_;
};

/// The tasks of one CPU. Each starts or wakes the next, and waits to be woken, so they run in their source's order.
class TaskChain {
public:
    TaskChain(Tasks& tasks, CpuId cpu) : tasks_(tasks), cpu_(cpu) {}

    /// Null before the first switch.
    Tasks::Task* current() const { return current_; }
    /// `stopped_at` is the first instruction that the present task does not retire.
    void switch_to(const SourceTask& next, const Isa& isa, Address stopped_at);
    /// Ends them all. `lead` is that of the first.
    void finish(Address stopped_at, Cycle lead);

private:
    Tasks& tasks_;
    CpuId cpu_;
    std::map<std::pair<std::optional<TaskId>, const AddressSpace*>, Tasks::Task*> known_;
    std::vector<Tasks::Task*> in_order_;
    Tasks::Task* current_ = nullptr;
};

}  // namespace tracefab::imports
