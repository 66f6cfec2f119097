// What the rest of the project needs to know about an instruction set and its Linux ABI.
#pragma once

#include <array>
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
    std::uint8_t size = Block::full_size;  ///< In bytes.
    std::uint8_t level = 0;  ///< For a branch, the index of the first of its ISA's levels that may have it.

    bool operator==(const Instruction&) const = default;
};

/// An instruction of generated code.
enum class Operation : std::uint8_t {
    Plain,  ///< Arithmetic. The operand is any number, and only gives variety.
    Jump,   ///< For this and the next two, the operand is the distance to the target in bytes.
    Conditional,
    Call,
    IndirectJump,
    IndirectCall,
    Return,
    TrapReturn,
    Barrier,           ///< Goes on with the next instruction, and makes a tracer report all that came before.
    ChooseSystemCall,  ///< The operand is its number.
    SystemCall,
    WriteContextId,
    WaitForInterrupt,
};

/// Where a kernel lies, and what Linux calls the functions that are the architecture's own.
struct KernelLayout {
    struct Entry {
        Address vector;  ///< Entries may share one, whose code then tells the causes apart.
        std::string_view handler;
    };

    Address text;  ///< The image's start.
    Address code;  ///< Its first function.
    Address vector_table;
    std::string_view vector_table_name;
    Entry user_trap;
    Entry user_interrupt;
    Entry kernel_interrupt;
    std::string_view interrupt_controller;
    std::string_view system_call_dispatch;
    std::string_view idle;
    std::string_view user_return;
};

/// What a signal handler returns to: the system call rt_sigreturn.
struct SignalTrampoline {
    std::array<std::uint32_t, 2> opcodes;
    std::string_view symbol;  ///< In Linux's vDSO.
};

/// The instructions that a core has.
struct ArchitectureLevel {
    std::string_view name;
    std::string_view march;  ///< What GCC and Clang call it.
};

struct Isa {
    std::string_view name;
    std::uint16_t elf_machine;
    std::uint32_t elf_flags = 0;
    std::string_view triplet;  ///< Names Debian's cross compiler, and its libraries' folder under /usr.
    std::span<const ArchitectureLevel> levels;  ///< Each has all that those before it have.
    bool system_call_retires;  ///< If not, the instruction is in no block, and is its Trap's return address.
    SignalTrampoline signal_trampoline;
    /// In bytes, from an instruction's first two.
    std::uint8_t (*size_of)(std::uint16_t first_half);
    /// The upper half of a short instruction's `opcode` is ignored.
    Instruction (*classify)(std::uint32_t opcode, Address address);
    /// A full-size instruction. Throws std::out_of_range if a branch cannot reach that far.
    std::uint32_t (*encode)(Operation operation, std::int64_t operand);
    /// The short form of an instruction that `encode` made, if it has one. A direct branch has none.
    std::optional<std::uint16_t> (*shorten)(std::uint32_t opcode);
    KernelLayout kernel;

    /// Where a task goes on when the kernel has dealt with the trap.
    constexpr Address resume_address(const Trap& trap) const {
        const bool steps_over = trap.kind == TrapKind::SystemCall && !system_call_retires;
        return trap.return_address + (steps_over ? Block::full_size : 0);
    }
};

std::span<const Isa* const> known_isas();
/// Both give null if there is none.
const Isa* isa_named(std::string_view name);
const Isa* isa_of_elf_machine(std::uint16_t machine);

}  // namespace tracefab
