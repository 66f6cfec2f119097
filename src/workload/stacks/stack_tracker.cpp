#include "workload/stacks/stack_tracker.hpp"

#include "workload/signal_trampoline.hpp"

namespace tracefab {

void StackTracker::take_branch(const Block& block, const TaskCode& code) {
    const std::size_t before = departures_.size();
    const Address expected = before != 0 ? calls_.frames().back().return_address : Address{};
    calls_.follow(block, code);
    const std::size_t depth = calls_.frames().size();
    if (depth > before) {
        depart();
    } else if (depth + 1 == before && block.next == expected) {
        // Millicode is called through another register, and is there to move the stack pointer.
        if (departures_.back().pointers.link == raw(expected)) {
            come_back(depth, machine_.pointers().link);
        } else {
            departures_.pop_back();
        }
    } else if (depth < before) {
        // Whoever returns to a place that made no call has put that place in the link register.
        come_back(depth, block.branch == BranchKind::Return ? raw(block.next) : FrameMachine::unknown);
    } else if (block.branch == BranchKind::Swap) {
        departures_.pop_back();
        depart();
    }
}

void StackTracker::finish_leaf_call(Address return_address) {
    calls_.note_call(return_address);
    if (const FrameMachine::Pointers pointers = machine_.pointers(); pointers.link == raw(return_address)) {
        machine_.restore(pointers);
    }
}

void StackTracker::resume_at(Address address, const TaskCode& code) {
    calls_.go_on_at(address, code);
    const std::size_t depth = calls_.frames().size();
    if (depth < departures_.size()) {
        come_back(depth, departures_[depth].pointers.link);
    } else if (depth > departures_.size()) {
        depart();
        machine_.enter_handler(find_signal_trampoline(code.isa, code.space));
        departures_.back().callee_frame = machine_.pointers().frame;
    }
}

void StackTracker::depart() {
    const FrameMachine::Pointers pointers = machine_.pointers();
    departures_.emplace_back() = {pointers, pointers.frame};
}

void StackTracker::come_back(std::size_t depth, FrameMachine::Word link) {
    const FrameMachine::Pointers& left = departures_[depth].pointers;
    machine_.restore({left.stack, left.frame, link});
    departures_.erase(departures_.begin() + static_cast<std::ptrdiff_t>(depth), departures_.end());
}

void StackTracker::describe(StackView& view) const {
    machine_.unwind(view);
    view.has_own_frame =
        !view.frames.empty() && (departures_.empty() || machine_.pointers().frame != departures_.back().callee_frame);
    view.callers = calls_.innermost(StackView::most_listed);
}

}  // namespace tracefab
