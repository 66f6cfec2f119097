// The true call stack of one task, kept from its control flow alone.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "files/elf/address_space.hpp"
#include "files/elf/symbols.hpp"
#include "tracefab/formats/execution.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// What a task runs. It is looked at only where the flow is no plain call or return.
struct TaskCode {
    const Isa& isa;
    const AddressSpace& space;
    Symbols& symbols;

    /// Zero if the code does not tell.
    Address start_of_function(Address address) const;
};

/// Holds where each open call returns to. A tail call or a PLT stub therefore leaves no frame.
///
/// A forked child starts with a copy. A new thread, and a task after an exec, start with a new one.
/// Every step takes constant time, amortised, at any depth.
class CallStack {
public:
    struct Frame {
        Address return_address{};
        bool is_interrupted = false;  ///< By a signal, so the address is of an instruction that has yet to run.
        std::uint64_t serial = 0;     ///< No two frames of one stack ever share it.
        Address callee{};             ///< Where the call or the signal led.

        /// An address in the frame's function. That after a call that never returns may be in the next.
        Address place() const { return Address{raw(return_address) - (is_interrupted ? 0 : 1)}; }
    };

    /// Retires the block and takes its branch. False if that leads into a function that has no frame here, as when the
    /// stack was begun in mid-run or the task changes stacks; the frames then stay as they were.
    bool follow(const Block& block, const TaskCode& code) {
        go_on_at(block.start, code);
        pc_ = block.next;
        return block.branch < BranchKind::Call || take_branch(block, code);
    }
    void trap(const Trap& trap, const TaskCode& code);
    /// The next instruction is at `address`, which after a trap may begin or end a signal handler. The two above call
    /// this themselves; call it to see the stack before that instruction.
    void go_on_at(Address address, const TaskCode& code) {
        if (address != pc_) [[unlikely]] {
            divert_to(address, code);
        }
    }

    /// Frees what it knows of functions that have returned, which makes a copy cheap.
    void shrink();

    /// Outermost first.
    std::span<const Frame> frames() const { return frames_; }
    /// The return addresses, innermost first.
    std::vector<Address> innermost(std::size_t most) const;
    /// Whether the task can go on at `address` without entering a signal handler.
    bool expects(Address address) const;
    /// Whether a function that is still running has made a call that returns to `address`, or a signal handler ends
    /// there.
    bool may_return_to(Address address, const TaskCode& code);
    /// Whether the task is in the system call that ends a signal handler.
    bool is_in_sigreturn() const { return pc_ == in_sigreturn; }

private:
    static constexpr Address not_begun{0};
    static constexpr Address in_sigreturn{1};

    /// One run of a function: the number of frames beneath it, and the serial of the last of them.
    struct Activation {
        std::size_t depth = 0;
        std::uint64_t serial = 0;
    };

    /// Finds the innermost frame that has a key. Zero is no key.
    class FrameIndex {
    public:
        void push(Address key);
        void truncate(std::size_t size);
        std::optional<std::size_t> find(Address key) const;

    private:
        std::vector<Address> keys_;
        std::unordered_map<Address, std::vector<std::size_t>> depths_;
    };

    bool take_branch(const Block& block, const TaskCode& code);
    void divert_to(Address address, const TaskCode& code);
    void call(const Block& block);
    bool return_to(Address target, const TaskCode& code);
    bool jump(Address source, Address target, const TaskCode& code);
    bool leaves_unnamed_function(Address source, Address target);
    /// The frames beneath the innermost running function that has made the call which returns to `target`.
    std::optional<std::size_t> depth_of_caller(Address target);
    bool unwind_to(Address target, const TaskCode& code);
    void index_frames(const TaskCode& code);
    void drop_ended(std::vector<Activation>& activations) const;
    void truncate(std::size_t depth);
    bool returns_to(Address target) const {
        return !frames_.empty() && frames_.back().return_address == target && !frames_.back().is_interrupted;
    }

    Address pc_ = not_begun;
    std::vector<Frame> frames_;
    std::uint64_t last_serial_ = 0;
    /// By return address, outermost first: who has made that call, which for setjmp is where longjmp leads.
    std::unordered_map<Address, std::vector<Activation>> callers_;
    /// Brought up to date only for a jump out of a function, and right for the first `indexed_` frames.
    FrameIndex by_function_;
    std::size_t indexed_ = 0;
    /// Recent indirect jumps that left the frames alone, as source and target.
    std::array<std::pair<Address, Address>, 61> plain_jumps_{};
};

}  // namespace tracefab
