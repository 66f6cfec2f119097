#pragma once

#include <cstdint>
#include <vector>

#include "workload/generate/code_builder.hpp"

namespace tracefab {

/// Follows built code a block at a time, so that events cannot disagree with the image. The code must outlive it.
class CodeWalker {
public:
    CodeWalker(const Code& code, Address start) : code_(&code), position_(start) {}

    Address position() const { return position_; }
    /// The instruction that ends the next block.
    const Code::Stop& stop() const {
        return code_->stops[code_->next_stop.at((position_ - code_->image.start) / Block::short_size)];
    }

    /// `choice` takes a conditional branch, and picks between the two targets of an indirect one.
    Block step(bool choice = false) {
        const Code::Stop& last = stop();
        Block block = last.block;
        while (block.start != position_) {
            block.split_front(1);
        }
        position_ = choice ? last.target : last.other_target;
        if (block.branch == BranchKind::Call || block.branch == BranchKind::IndirectCall) {
            returns_.push_back(last.end);
        } else if (block.branch == BranchKind::Return) {
            position_ = returns_.back();
            returns_.pop_back();
        }
        block.taken = block.branch == BranchKind::Conditional ? choice : block.branch != BranchKind::None;
        block.next = unretired_ = block.branch == BranchKind::None ? block.end() : position_;
        return block;
    }

    /// The trap that follows the latest block. The walk goes on where the kernel would return to.
    Trap trap(TrapKind kind) const { return {kind, unretired_}; }

    /// For a block that ends with an indirect jump or a return from a trap, which may go anywhere.
    Block step_to(Address target) {
        Block block = step();
        block.next = position_ = target;
        return block;
    }

    /// As a trap does.
    void move_to(Address address) { position_ = address; }

private:
    const Code* code_;
    Address position_;
    Address unretired_{};
    std::vector<Address> returns_;
};

}  // namespace tracefab
