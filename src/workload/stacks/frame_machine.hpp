// The registers and stack words that an unwinder reads, as far as instructions alone tell them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "workload/stacks/stack_moves.hpp"
#include "workload/task_stacks.hpp"

namespace tracefab {

/// A recording holds no data, so the stack lies at an address of our own, where no code or constant can be.
class FrameMachine {
public:
    /// A number, an address in code or on that stack, or `unknown`.
    using Word = std::uint64_t;
    static constexpr Word unknown = Word{1} << 63U;

    struct Pointers {
        Word stack = 0;
        Word frame = 0;
        Word link = 0;
    };

    /// As a program starts: an empty stack, and zero in the other two.
    explicit FrameMachine(const StackAbi& abi);
    /// As a thread starts that this one has made.
    FrameMachine on_new_stack() const;

    /// `block_end` is what a call links.
    void apply(const DataMove& move, Address block_end);
    /// Does what the kernel does before a signal handler's first instruction.
    void enter_handler(std::optional<Address> trampoline);

    Pointers pointers() const { return {value(abi_->stack_pointer), value(abi_->frame_pointer), value(abi_->link)}; }
    void restore(const Pointers& pointers);

    /// Fills in `link`, `frames` and `is_cut_short`.
    void unwind(StackView& view) const;

private:
    static constexpr Word stack_bottom = unknown / 2;
    static constexpr Word stack_top = stack_bottom + stack_bottom / 2;
    /// Stands for a step of unknown size, such as alloca's. No offset in a frame reaches across it.
    static constexpr Word stack_gap = Word{1} << 26U;

    struct Slot {
        Word address = 0;
        Word value = 0;
    };

    static bool is_on_stack(Word word) { return word / stack_bottom == 1; }

    Word value(GeneralRegister source) const { return registers_[raw(source)]; }
    Word result_of(const DataMove& move, Address block_end) const;
    void move_stack_pointer(Word address);
    /// The number of slots above `address`.
    std::size_t slots_above(Word address) const;
    Word load(Word address) const;
    void store(Word address, Word word);

    const StackAbi* abi_;
    std::array<Word, register_count> registers_{};
    std::vector<Slot> slots_;  ///< Highest first. Those that the stack pointer has risen past are gone.
};

}  // namespace tracefab
