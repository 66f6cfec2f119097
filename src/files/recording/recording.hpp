// What a recording (.tfr) holds. docs/reference/recordings.md gives its layout.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "files/elf/mapping.hpp"
#include "tracefab/formats/event_source.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// A point in the life of another task. Traps are all that tasks can know of each other.
struct Milestone {
    static constexpr std::uint64_t exit = UINT64_MAX;

    TaskId task{};            ///< Zero stands for a task that never comes.
    std::uint64_t traps = 0;  ///< It has entered this many, or has ended.

    bool operator==(const Milestone&) const = default;
};

/// A write to the STM's device file.
struct StmWrite {
    /// As Linux has it, with pages of 4 KiB.
    static constexpr std::size_t longest = 4095;

    std::string text;
    std::uint16_t channel = 0;
    bool is_guaranteed = false;
    Time period{};  ///< Unless it is zero, the task then sleeps until the next multiple of this.
};

/// What a trap asks of the kernel. In turn, the kernel starts a task, adds mappings, prints, writes, changes the
/// affinity, blocks for the sleep and the milestones, replaces the program, and ends the task.
struct KernelRequest {
    /// Far inside the range of Time, so that a replay can add to it.
    static constexpr Time longest_sleep = seconds(1'000'000);

    std::uint32_t system_call = 0;      ///< Its number. Only for TrapKind::SystemCall.
    Time sleep{};                       ///< How long the task asked to sleep.
    std::vector<Mapping> mappings{};    ///< Executable mappings that the call added.
    bool exits = false;                 ///< The task never runs again: it exits, or a signal kills it.
    TaskId starts{};                    ///< A new process or thread; zero for none.
    std::vector<Milestone> awaits{};    ///< The call goes on only when all of them are past.
    std::optional<std::string> exec{};  ///< The new program's "comm". `mappings` then replace all others.
    std::uint32_t printed = 0;          ///< Bytes written to standard output or error.
    std::vector<CpuId> affinity{};      ///< Where the task, and those that it starts, may run; empty for no change.
    std::shared_ptr<const StmWrite> stm_write{};
};

/// What a recording may hold beyond blocks and traps.
struct RecordingExtras {
    bool has_messages = false;  ///< Writes to the STM.
    bool has_times = false;     ///< Blocks with cycles of their own.
    bool is_imported = false;   ///< Traps of every Course, and a TaskSource for each task.
};

/// As on Linux, where the kernel has the upper half.
constexpr bool is_kernel_address(Address address) {
    return static_cast<std::int64_t>(raw(address)) < 0;
}

/// Where an imported task ran. Each CPU's first task has no parent, and starts with the workload.
struct TaskSource {
    CpuId cpu{};
    Cycle lead{};  ///< Of such a task: how long after the earliest of them it begins.
};

struct RecordedTask {
    TaskId id{};
    TaskId parent{};  ///< The task that starts it; zero for the first.
    const Isa* isa = nullptr;
    std::string name;                       ///< Linux's "comm".
    std::vector<Mapping> initial_mappings;  ///< A task with none has its parent's.
    std::uint64_t instructions = 0;
    TaskId thread_of{};  ///< The first thread of its process; zero if it is that itself.
    std::optional<TaskSource> source{};

    bool is_first_on_its_cpu() const { return source && parent == TaskId{}; }
};

struct RecordedTrap {
    std::uint64_t retired = 0;  ///< By the task, before it.
    Trap trap;
    KernelRequest request;
};

/// The distinct blocks of a long stretch of one task, and its paths: blocks that often follow one another.
struct PathTable {
    using Number = EventRun::Number;
    static constexpr std::size_t longest_path = 32;

    struct Path {
        std::uint64_t instructions = 0;
        std::uint32_t first = 0;  ///< In `block_numbers`.
        std::uint32_t size = 0;
    };
    /// A path that is another with some more blocks, or just those blocks.
    struct Extension {
        static constexpr std::size_t size = 4;

        std::optional<Number> shorter;
        std::array<Number, size> blocks{};
    };

    /// The extensions come first in `paths`, and then each block alone. One can extend only an extension that is
    /// listed after it, and none may make a path that is too long.
    PathTable(std::vector<CpuEvent> distinct_blocks, std::span<const Extension> extensions);

    const Block& block(Number number) const { return std::get<Block>(blocks[number]); }
    std::span<const Number> blocks_of(Number path) const {
        return std::span(block_numbers).subspan(paths[path].first, paths[path].size);
    }

    std::vector<CpuEvent> blocks;
    std::vector<Path> paths;
    std::vector<Number> block_numbers;  ///< It goes on for longest_path from the start of any path.
};

/// A stretch of one task that can be read without the others.
struct RecordedChunk {
    static constexpr std::size_t paths_per_mark = 16;
    /// Among the times, for a block that runs at its CPU's rate.
    static constexpr EventRun::Cycles untimed = UINT32_MAX;

    struct Place {
        std::size_t position = 0;   ///< In `order`.
        std::uint64_t retired = 0;  ///< By the task, before that path.
    };

    /// Sets `marks` and `trap_positions`. False if a trap lies inside a path, or past the last.
    bool find_places(std::uint64_t first_instruction);
    /// The first path that is left once the task has retired so many instructions. It may have begun.
    Place place_after(std::uint64_t retired) const;
    /// Up to and including the end of `order`.
    std::uint64_t retired_before(std::size_t position) const;
    /// The position of the trap with that index, or the end of `order` if there are no more.
    std::size_t position_of_trap(std::size_t trap) const {
        return trap < traps.size() ? trap_positions[trap] : order.size();
    }

    std::shared_ptr<const PathTable> table;
    std::span<const CpuEvent> new_blocks;  ///< Those of the table that no earlier chunk has run.
    std::vector<PathTable::Number> order;  ///< The paths that ran.
    std::vector<EventRun::Cycles> times;   ///< None, or one for each of those, which are then single blocks.
    std::vector<std::uint64_t> marks;      ///< The instructions before each group of paths_per_mark, and the end.
    std::vector<RecordedTrap> traps;
    std::vector<std::uint32_t> trap_positions;  ///< How many paths come before each.
};

}  // namespace tracefab
