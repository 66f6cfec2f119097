// What a recording (.tfr) holds. docs/reference/recordings.md gives its layout.
#pragma once

#include <cstdint>
#include <optional>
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

/// What a trap asks of the kernel. In turn, the kernel starts a task, adds mappings, prints, changes the affinity,
/// blocks for the sleep and the milestones, replaces the program, and ends the task.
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
};

struct RecordedTask {
    TaskId id{};
    TaskId parent{};  ///< The task that starts it; zero for the first.
    const Isa* isa = nullptr;
    std::string name;                       ///< Linux's "comm".
    std::vector<Mapping> initial_mappings;  ///< Only the first task has any; the others have their parent's.
    std::uint64_t instructions = 0;
    TaskId thread_of{};  ///< The first thread of its process; zero if it is that itself.
};

/// A stretch of one task that can be read without the others. Each distinct event is held once.
struct RecordedChunk {
    using Id = EventRun::Number;
    static constexpr std::size_t events_per_mark = 64;

    struct Place {
        std::size_t position = 0;   ///< In `order`.
        std::uint64_t retired = 0;  ///< By the task, before that event.
    };

    /// The first event that is left once the task has retired so many instructions. It may be a block that has begun.
    Place place_after(std::uint64_t retired) const;
    /// Up to and including the end of `order`.
    std::uint64_t retired_before(std::size_t position) const;

    std::uint64_t first_instruction = 0;  ///< How many the task has retired before it.
    std::vector<CpuEvent> events;         ///< The blocks, then the traps.
    std::size_t first_trap = 0;
    std::vector<KernelRequest> requests;  ///< One for each trap.
    std::vector<Id> order;                ///< What happened, as indices into `events`.
    std::vector<std::uint64_t> marks;     ///< The instructions before each group of events_per_mark, and the end.
    std::vector<std::uint32_t> traps;     ///< Their positions in `order`.
};

}  // namespace tracefab
