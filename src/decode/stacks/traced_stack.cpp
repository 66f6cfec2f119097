#include "decode/stacks/traced_stack.hpp"

#include <algorithm>
#include <utility>

#include "decode/stacks/system_calls.hpp"
#include "tracefab/formats/isa/rv64.hpp"

namespace tracefab::decode {
namespace {

/// None if only the trace can tell.
std::optional<Address> target_in_code(const Block& block, const TaskCode& code) {
    if (!block.taken || falls_through(block.branch)) {
        return block.end();
    }
    return classified_at(block.address_of(block.count - 1), code).value_or(Instruction{}).target;
}

}  // namespace

void TracedStack::begin(Start start, Address address, const TaskCode& code) {
    end();
    is_broken_ = start == Start::MidRun;
    levels_.emplace_back();
    stand_at(address, code);
}

void TracedStack::lose() {
    const bool had_frames = has_begun() || is_broken_;
    end();
    is_broken_ = had_frames;
}

void TracedStack::flow_to(Address address, const TaskCode& code) {
    if (!open_) {
        stand_at(address, code);
    } else if (!has_trapped_) {
        take_branch(*open_, address, code);
    } else {
        // This is a handler, and the trace has not said what it interrupted.
        begin(Start::MidRun, address, code);
    }
    has_trapped_ = false;
}

bool TracedStack::resume_at(Address address, const TaskCode& code) {
    if (!has_begun() || (open_ && !resume_branch(*open_, address, code)) || !calls_.expects(address)) {
        return false;
    }
    flow_to(address, code);
    return true;
}

bool TracedStack::resume_branch(const Block& block, Address address, const TaskCode& code) {
    const bool is_call = block.branch == BranchKind::Call || block.branch == BranchKind::IndirectCall;
    if (is_call && address == block.end()) {
        // The whole call was filtered out, or ran where no image has code.
        take_branch({.start = block.start}, address, code);
        return true;
    }
    if (const std::optional<Address> target = target_in_code(block, code)) {
        take_branch(block, *target, code);
        if (traps_at(*target, code)) {
            trap({TrapKind::SystemCall, *target}, code);
        }
        return true;
    }
    const Address function = code.start_of_function(address);
    const bool fits = block.branch == BranchKind::Return
                          ? calls_.may_return_to(address, code)
                          : may_have_trapped(code) && (!is_call || function == address || function == Address{});
    if (fits) {
        take_branch(block, address, code);
    }
    return fits;
}

bool TracedStack::enter_handler(Address address, const TaskCode& code) {
    if (!has_begun() || open_ || !may_have_trapped(code)) {
        return false;
    }
    flow_to(address, code);
    return true;
}

// A RISC-V encoder that leaves out the kernel just stops at a trap.
bool TracedStack::may_have_trapped(const TaskCode& code) const {
    return has_trapped_ || code.isa.elf_machine == rv64::isa.elf_machine;
}

void TracedStack::run(const InstructionRange& range, StackTree::Node root, const TaskCode& code) {
    if (names_->at(code.space, range.address_of(range.count - 1)).is_same_function(levels_.back().label)) [[likely]] {
        tree_->count(node(root), range.count);
    } else {
        // Hand-written code may run on into the next function.
        for (std::uint32_t index = 0; index < range.count; ++index) {
            name_innermost(names_->at(code.space, range.address_of(index)));
            tree_->count(node(root), 1);
        }
    }
    open_ = Block{.start = range.start,
                  .short_mask = range.short_mask,
                  .count = range.count,
                  .branch = range.last,
                  .taken = range.taken};
}

void TracedStack::trap(const Trap& trap, const TaskCode& code) {
    calls_.trap(trap, code);
    has_trapped_ = true;
    trap_address_ = trap.return_address;
}

void TracedStack::take_branch(Block block, Address target, const TaskCode& code) {
    open_.reset();
    block.next = target;
    if (calls_.follow(block, code)) {
        stand_at(target, code);
    } else {
        begin(Start::MidRun, target, code);
    }
}

void TracedStack::stand_at(Address address, const TaskCode& code) {
    calls_.go_on_at(address, code);
    trap_address_ = {};
    const std::span<const CallStack::Frame> frames = calls_.frames();
    std::size_t kept = std::min(levels_.size(), frames.size() + 1);
    while (kept > 1 && levels_[kept - 1].serial != frames[kept - 2].serial) {
        --kept;
    }
    levels_.resize(kept);
    placed_ = std::min(placed_, kept);
    for (const CallStack::Frame& frame : frames.subspan(kept - 1)) {
        levels_.push_back({.serial = frame.serial});
    }
    name_innermost(names_->at(code.space, address));
}

// Code without symbols thus keeps the name of the address at which it was entered.
void TracedStack::name_innermost(const FunctionLabels::Label& label) {
    if (!label.is_same_function(levels_.back().label)) {
        levels_.back().label = label;
        placed_ = std::min(placed_, levels_.size() - 1);
    }
}

StackTree::Node TracedStack::node(StackTree::Node root) {
    if (std::exchange(root_, root) != root) {
        placed_ = 0;
    }
    const auto beneath = [&](std::size_t level) {
        if (level != 0) {
            return levels_[level - 1].node;
        }
        return is_broken_ && tree_->name_of(root) != names_->gap() ? tree_->child(root, names_->gap()) : root;
    };
    const std::size_t shown = std::min(levels_.size(), most_frames);
    for (; placed_ < shown; ++placed_) {
        levels_[placed_].node = tree_->child(beneath(placed_), levels_[placed_].label.name);
    }
    if (shown == levels_.size()) {
        return beneath(shown);
    }
    return tree_->child(tree_->child(beneath(shown), names_->deeper()), levels_.back().label.name);
}

}  // namespace tracefab::decode
