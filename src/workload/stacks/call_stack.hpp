// The true call stack of one task, kept from its control flow alone.
#pragma once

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
/// Every step takes the same time, amortised, at any depth.
class CallStack {
public:
    struct Frame {
        Address return_address{};
        bool is_interrupted = false;   ///< By a signal, so the address is of an instruction that has yet to run.
        std::uint64_t serial = 0;      ///< No two frames of one stack ever share it.
        Address callee{};              ///< Where the call or the signal led.
        std::size_t calls_before = 0;  ///< How many calls the functions beneath it have made.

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

    // For a caller who looks ahead, and passes over the blocks that leave the frames alone.
    static bool leaves_frames_alone(const Block& block, const TaskCode& code);
    /// Whether the block's branch opens a frame wherever it is.
    static bool is_plain_call(const Block& block);
    bool is_at(Address address) const { return pc_ == address; }
    void flow_to(Address address) { pc_ = address; }
    /// The running function has made a call that returns there. For one that has returned, that is all that remains.
    void note_call(Address return_address);

    /// Frees its indices, which makes a copy cheap.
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

    struct Call {
        Address return_address{};
        std::size_t depth = 0;  ///< The frames beneath the function that made it.
    };

    /// Finds the last item of a stack that has a key. Zero is no key.
    class StackIndex {
    public:
        void push(Address key);
        void truncate(std::size_t size);
        std::optional<std::size_t> find(Address key) const;

    private:
        std::vector<Address> keys_;
        std::unordered_map<Address, std::vector<std::size_t>> depths_;
    };

    bool take_branch(const Block& block, const TaskCode& code);
    void divert_to(Address target, const TaskCode& code);
    void call(const Block& block);
    bool return_to(Address target, const TaskCode& code);
    bool jump(Address source, Address target, const TaskCode& code);
    bool leaves_unnamed_function(Address source, Address target);
    /// The frames beneath the innermost running function that has made the call which returns to `target`.
    std::optional<std::size_t> depth_of_caller(Address target);
    bool unwind_to(Address target, const TaskCode& code);
    void index_frames(const TaskCode& code);
    void push(Address return_address, Address callee, bool is_interrupted);
    void truncate(std::size_t depth);
    bool returns_to(Address target) const {
        return !frames_.empty() && frames_.back().return_address == target && !frames_.back().is_interrupted;
    }

    Address pc_ = not_begun;
    std::vector<Frame> frames_;
    std::uint64_t last_serial_ = 0;
    /// The distinct calls that each running function has made, which for setjmp is where longjmp leads. They are in the
    /// order of depth, and then of address.
    std::vector<Call> calls_;
    /// These are brought up to date only for a jump out of a function, and are right for so many frames and calls.
    StackIndex by_function_;
    StackIndex by_return_address_;
    std::size_t indexed_frames_ = 0;
    std::size_t indexed_calls_ = 0;
    /// Recent indirect jumps that left the frames alone, as source and target.
    std::vector<std::pair<Address, Address>> plain_jumps_;
};

}  // namespace tracefab
