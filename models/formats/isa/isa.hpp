// What the rest of the project needs to know about an instruction set and its Linux ABI.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "tracefab/formats/execution.hpp"

namespace tracefab {

/// How one instruction affects the flow.
struct Instruction {
    BranchKind branch = BranchKind::None;
    std::optional<Address> target;  ///< Where a taken branch goes, if the instruction alone decides that.
    bool system_call = false;

    bool operator==(const Instruction&) const = default;
};

struct SystemCallNumbers {
    std::uint32_t clock_gettime;
    std::uint32_t clock_nanosleep;
    std::uint32_t clone;
    std::uint32_t execve;
    std::uint32_t execveat;
    std::uint32_t mmap;
    std::uint32_t nanosleep;
    std::uint32_t rt_sigreturn;
};

/// Linux's table for every recent architecture.
inline constexpr SystemCallNumbers generic_system_calls{.clock_gettime = 113,
                                                        .clock_nanosleep = 115,
                                                        .clone = 220,
                                                        .execve = 221,
                                                        .execveat = 281,
                                                        .mmap = 222,
                                                        .nanosleep = 101,
                                                        .rt_sigreturn = 139};

struct Isa {
    std::string_view name;
    std::uint16_t elf_machine;
    std::string_view triplet;  ///< Names Debian's cross compiler, and its libraries' folder under /usr.
    std::string_view qemu_program;
    std::string_view qemu_cpu;  ///< Pinned, because libraries choose their code by CPU.
    SystemCallNumbers system_calls;
    Instruction (*classify)(std::uint32_t opcode, Address address);
};

std::span<const Isa* const> known_isas();
/// Null if there is none.
const Isa* isa_of_elf_machine(std::uint16_t machine);

}  // namespace tracefab
