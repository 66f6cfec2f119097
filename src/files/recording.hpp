// What a recording (.tfr) holds. docs/recordings.md gives the layout of the file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "files/mapping.hpp"
#include "tracefab/formats/execution.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// What a trap asks of the kernel.
struct KernelRequest {
    /// Far inside the range of Time, so that a replay can add to it.
    static constexpr Time longest_sleep = seconds(1'000'000);

    std::uint32_t system_call = 0;    ///< Its number. Only for TrapKind::SystemCall.
    Time sleep{};                     ///< How long the task asked to sleep.
    std::vector<Mapping> mappings{};  ///< Executable mappings that the call added.
    bool exits = false;               ///< The task never runs again: it exits, or a signal kills it.
};

struct RecordedTask {
    TaskId id{};
    TaskId parent{};  ///< Zero for the first task.
    const Isa* isa = nullptr;
    std::string name;  ///< Linux's "comm".
    std::vector<Mapping> initial_mappings;
    std::uint64_t instructions = 0;
};

/// A stretch of one task that can be read without the others. Each distinct event is held once.
struct RecordedChunk {
    using Id = std::uint16_t;

    std::uint64_t first_instruction = 0;  ///< How many the task has retired before it.
    std::vector<CpuEvent> events;         ///< The blocks, then the traps.
    std::size_t first_trap = 0;
    std::vector<KernelRequest> requests;  ///< One for each trap.
    std::vector<Id> order;                ///< What happened, as indices into `events`.
};

}  // namespace tracefab
