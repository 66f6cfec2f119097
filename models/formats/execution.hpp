// What a CPU does, in terms that know no instruction set.
#pragma once

#include <bit>
#include <cstdint>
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

/// An entry to the kernel.
struct Trap {
    TrapKind kind = TrapKind::SystemCall;
    Address return_address{};  ///< The first instruction that did not retire.

    bool operator==(const Trap&) const = default;
};

enum class Privilege : std::uint8_t { User, Kernel };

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
