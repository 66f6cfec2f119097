#pragma once

#include <cstdint>
#include <vector>

#include "workload/code_builder.hpp"

namespace tracefab {

/// Follows built code a block at a time, so that events cannot disagree with the image. The code must outlive it.
class CodeWalker {
public:
    CodeWalker(const Code& code, Address start) : code_(&code), position_(start) {}

    Address position() const { return position_; }
    /// The instruction that ends the next block.
    const Code::Stop& stop() const {
        return code_->stops[code_->next_stop.at((position_ - code_->image.start) / Block::full_size)];
    }

    /// `choice` takes a conditional branch, and picks between the two targets of an indirect one.
    Block step(bool choice = false) {
        const Code::Stop& last = stop();
        Address next = choice ? last.target : last.other_target;
        if (last.branch == BranchKind::Call || last.branch == BranchKind::IndirectCall) {
            returns_.push_back(last.end);
        } else if (last.branch == BranchKind::Return) {
            next = returns_.back();
            returns_.pop_back();
        }
        const Block block{.start = position_,
                          .next = next,
                          .count = static_cast<std::uint32_t>((last.end - position_) / Block::full_size),
                          .branch = last.branch,
                          .taken = last.branch == BranchKind::Conditional ? choice : last.branch != BranchKind::None};
        position_ = next;
        return block;
    }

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
    std::vector<Address> returns_;
};

}  // namespace tracefab
