// What a CPU does, in terms that know no instruction set.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <variant>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// How a block's last instruction affects the flow.
enum class BranchKind : std::uint8_t {
    None,     ///< Not at all: the block was split, or a trap follows.
    Barrier,  ///< Falls through, but tracers report it as a taken branch.
    Jump,
    Conditional,
    Call,
    IndirectJump,
    IndirectCall,
    Return,
    TrapReturn,
    Swap,  ///< A return and an indirect call in one, as between co-routines.
    Wait,  ///< For an interrupt or an event. It falls through, and only some tracers report it, as they do a Barrier.
};

constexpr bool falls_through(BranchKind kind) {
    return kind == BranchKind::None || kind == BranchKind::Barrier || kind == BranchKind::Wait;
}

/// Instructions at consecutive addresses, of which only the last may branch.
struct Block {
    static constexpr std::uint64_t full_size = 4;
    static constexpr std::uint64_t short_size = 2;
    static constexpr std::uint32_t mask_bits = 64;

    Address start{};
    Address next{};                ///< Where execution goes on: the target, or the end.
    std::uint64_t short_mask = 0;  ///< Bit n: instruction n is short. Those past the mask are full-size.
    std::uint32_t count = 0;
    BranchKind branch = BranchKind::None;
    bool taken = false;  ///< True for every kind but None and a Conditional that fell through.

    constexpr Address address_of(std::uint32_t index) const {
        const std::uint64_t before = index < mask_bits ? short_mask & ((1ULL << index) - 1) : short_mask;
        const std::uint64_t shorts = before == 0 ? 0 : std::popcount(before);
        return start + (index * full_size - shorts * (full_size - short_size));
    }
    constexpr Address end() const { return address_of(count); }

    /// Removes the first `instructions`, which must be fewer than all, and returns them as a block.
    Block split_front(std::uint32_t instructions);

    bool operator==(const Block&) const = default;
};

enum class TrapKind : std::uint8_t { SystemCall, Interrupt, InstructionFault, DataFault, Undefined };

enum class Privilege : std::uint8_t { User, Kernel };

/// Where a Trap leads. All but the first are for execution that was observed elsewhere, and has its own kernel or none.
enum class Course : std::uint8_t {
    Kernel,     ///< To the software that runs the CPU.
    Exception,  ///< To a handler, and then to the next event, which need not lie there.
    Gap,        ///< To the next event, past instructions that nobody knows. The tracer sees no exception.
    Onward,     ///< To the next event, as if nothing had happened but the change of privilege.
};

/// An entry to the kernel, or another break in the flow.
struct Trap {
    TrapKind kind = TrapKind::SystemCall;
    Address return_address{};  ///< The first instruction that did not retire.
    Address handler{};         ///< Of a Course::Exception. Zero stands for the CPU's vector.
    Course course = Course::Kernel;
    std::optional<Privilege> privilege{};  ///< Of the source's code from here on, if that changes.

    /// Whether code runs before the next event that is no part of the source.
    constexpr bool hides_code() const {
        return course == Course::Gap || (course == Course::Exception && handler == Address{});
    }

    bool operator==(const Trap&) const = default;
};

/// Arm's exception level for the kernel. At EL2, with the host extensions, a task's ID lies in CONTEXTIDR_EL2.
enum class KernelLevel : std::uint8_t { El1 = 1, El2 = 2 };

/// The state that instructions run in. As an event, the state from here on.
struct Context {
    Privilege privilege = Privilege::User;
    TaskId id{};

    bool operator==(const Context&) const = default;
};

using CpuEvent = std::variant<Block, Trap, Context>;

}  // namespace tracefab
