// One task's true stack and its frame records, kept in step.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "workload/stacks/block_moves.hpp"
#include "workload/stacks/call_stack.hpp"
#include "workload/stacks/frame_machine.hpp"

namespace tracefab {

/// longjmp, exceptions and sigreturn load registers from memory that is not followed. The true stack tells which
/// function goes on, and that gets back the pointers that it had when it was left.
///
/// A forked child starts with a copy.
class StackTracker {
public:
    explicit StackTracker(const StackAbi& abi) : machine_(abi) {}
    StackTracker for_new_thread() const { return StackTracker(machine_.on_new_stack()); }

    /// Some or all of a block's moves, before finish().
    void apply(std::span<const BlockMove> moves, Address block_end) {
        for (const BlockMove& move : moves) {
            machine_.apply(move, block_end);
        }
    }
    void finish(const Block& block, const TaskCode& code) {
        if (block.branch < BranchKind::Call) {
            calls_.follow(block, code);
        } else {
            take_branch(block, code);
        }
    }
    /// In place of finish(), for a plain call to a function that returns without having made a move or a call.
    void finish_leaf_call(Address return_address);
    /// These two pass over blocks that have no moves, and leave the frames alone.
    bool is_at(Address address) const { return calls_.is_at(address); }
    void flow_to(Address address) { calls_.flow_to(address); }
    void trap(const Trap& trap, const TaskCode& code) { calls_.trap(trap, code); }
    /// Must come between a trap and the next event. A signal handler may begin or end there.
    void resume_at(Address address, const TaskCode& code);

    std::size_t depth() const { return departures_.size(); }
    void shrink() { calls_.shrink(); }
    /// Fills in all but the PC.
    void describe(StackView& view) const;

private:
    /// Goes with a frame of the true stack.
    struct Departure {
        FrameMachine::Pointers pointers;      ///< As control left the function.
        FrameMachine::Word callee_frame = 0;  ///< The frame pointer that the next function began with.
    };

    explicit StackTracker(FrameMachine machine) : machine_(std::move(machine)) {}

    void take_branch(const Block& block, const TaskCode& code);
    void depart();
    void come_back(std::size_t depth, FrameMachine::Word link);

    CallStack calls_;
    FrameMachine machine_;
    std::vector<Departure> departures_;
};

}  // namespace tracefab
