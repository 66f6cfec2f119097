#include "workload/stacks/call_stack.hpp"

#include <algorithm>

#include "workload/signal_trampoline.hpp"

namespace tracefab {
namespace {

bool follows_signal_trampoline(Address address, const TaskCode& code) {
    const std::size_t size = sizeof(code.isa.signal_trampoline.opcodes);
    const ByteView bytes = code.space.bytes_at(Address{raw(address) - size});
    return bytes.size() >= size && is_signal_trampoline(code.isa, bytes.first(size));
}

bool starts_signal_trampoline(Address address, const TaskCode& code) {
    return follows_signal_trampoline(address + sizeof(code.isa.signal_trampoline.opcodes), code);
}

/// Linux restarts a system call by going back to its instruction.
bool resumes(Address stopped_at, Address address) {
    return address == stopped_at || address + Block::full_size == stopped_at;
}

}  // namespace

Address TaskCode::start_of_function(Address address) const {
    const Mapping* mapping = space.mapping_at(address);
    return mapping != nullptr ? symbols.function_start(*mapping, address) : Address{};
}

void CallStack::FrameIndex::push(Address key) {
    depths_[key].push_back(keys_.size());
    keys_.push_back(key);
}

void CallStack::FrameIndex::truncate(std::size_t size) {
    for (; keys_.size() > size; keys_.pop_back()) {
        depths_[keys_.back()].pop_back();
    }
}

std::optional<std::size_t> CallStack::FrameIndex::find(Address key) const {
    const auto found = depths_.find(key);
    if (key == Address{} || found == depths_.end() || found->second.empty()) {
        return std::nullopt;
    }
    return found->second.back();
}

std::vector<Address> CallStack::innermost(std::size_t most) const {
    std::vector<Address> addresses(std::min(most, frames_.size()));
    std::transform(frames_.rbegin(), frames_.rbegin() + std::ssize(addresses), addresses.begin(),
                   [](const Frame& frame) { return frame.return_address; });
    return addresses;
}

void CallStack::shrink() {
    for (auto& [return_address, activations] : callers_) {
        drop_ended(activations);
    }
    std::erase_if(callers_, [](const auto& entry) { return entry.second.empty(); });
    callers_.rehash(0);
    by_function_ = {};
    indexed_ = 0;
}

bool CallStack::expects(Address address) const {
    return pc_ == in_sigreturn || resumes(pc_, address);
}

bool CallStack::may_return_to(Address address, const TaskCode& code) {
    return depth_of_caller(address) || starts_signal_trampoline(address, code);
}

void CallStack::trap(const Trap& trap, const TaskCode& code) {
    go_on_at(trap.return_address, code);
    pc_ = code.isa.resume_address(trap);
    if (trap.kind == TrapKind::SystemCall && follows_signal_trampoline(pc_, code)) {
        pc_ = in_sigreturn;
    }
}

void CallStack::divert_to(Address address, const TaskCode& code) {
    const Address expected = std::exchange(pc_, address);
    if (expected != in_sigreturn) {
        if (expected != not_begun && !resumes(expected, address)) {
            frames_.push_back(
                {.return_address = expected, .is_interrupted = true, .serial = ++last_serial_, .callee = address});
        }
    } else if (frames_.empty() || !frames_.back().is_interrupted) {
        // A capture shows a signal just after an indirect branch as its target, so that branch ends only now.
        if (returns_to(address)) {
            truncate(frames_.size() - 1);
        }
    } else if (resumes(frames_.back().return_address, address) || code.start_of_function(address) != address) {
        // The start of a function would be the handler of a further signal.
        truncate(frames_.size() - 1);
    }
}

bool CallStack::take_branch(const Block& block, const TaskCode& code) {
    switch (block.branch) {
        case BranchKind::Return: return return_to(block.next, code);
        case BranchKind::IndirectJump: return jump(block.start, block.next, code);
        case BranchKind::TrapReturn:
            // For code that handles its own traps, as a kernel does.
            truncate(frames_.size() - (!frames_.empty() && frames_.back().is_interrupted ? 1 : 0));
            return true;
        case BranchKind::Swap:
            // The first swap to a co-routine has nothing to return to.
            truncate(frames_.size() - (returns_to(block.next) ? 1 : 0));
            call(block);
            return true;
        case BranchKind::Call:
        case BranchKind::IndirectCall:
            // A call of the next instruction only reads the PC.
            if (block.next != block.end() || code.start_of_function(block.next) == block.next) {
                call(block);
            }
            return true;
        default: return true;
    }
}

void CallStack::call(const Block& block) {
    const Address return_address = block.end();
    std::vector<Activation>& callers = callers_[return_address];
    drop_ended(callers);
    if (callers.empty() || callers.back().depth != frames_.size()) {
        callers.push_back({frames_.size(), frames_.empty() ? 0 : frames_.back().serial});
    }
    frames_.push_back({.return_address = return_address, .serial = ++last_serial_, .callee = block.next});
}

bool CallStack::return_to(Address target, const TaskCode& code) {
    if (returns_to(target)) [[likely]] {
        truncate(frames_.size() - 1);
        return true;
    }
    // A handler returns to the trampoline, which runs in its place.
    return starts_signal_trampoline(target, code) || code.start_of_function(target) == target ||
           unwind_to(target, code);
}

bool CallStack::jump(Address source, Address target, const TaskCode& code) {
    auto& known = plain_jumps_[(raw(source) + raw(target)) % plain_jumps_.size()];
    if (known == std::pair(source, target)) {
        return true;
    }
    // A tail call or a jump table. Either may lead to an address that also follows a call.
    const Address function = code.start_of_function(target);
    const bool stays = function == code.start_of_function(source);
    if (function != Address{} && (stays || function == target)) {
        known = {source, target};
        return true;
    }
    return (stays && !leaves_unnamed_function(source, target)) || unwind_to(target, code) || function == Address{};
}

// Without symbols, two addresses are known to be in different functions only if a call has led between them.
bool CallStack::leaves_unnamed_function(Address source, Address target) {
    const std::optional<std::size_t> depth = depth_of_caller(target);
    const auto starts_between = [&](std::size_t frames) {
        return frames != 0 && frames_[frames - 1].callee > std::min(source, target) &&
               frames_[frames - 1].callee <= std::max(source, target);
    };
    return depth && (starts_between(*depth) || starts_between(frames_.size()));
}

std::optional<std::size_t> CallStack::depth_of_caller(Address target) {
    const auto callers = callers_.find(target);
    if (callers == callers_.end()) {
        return std::nullopt;
    }
    drop_ended(callers->second);
    return callers->second.empty() ? std::nullopt : std::optional(callers->second.back().depth);
}

// Control flow cannot tell apart the runs of a recursive function that fit equally well. The innermost is assumed.
bool CallStack::unwind_to(Address target, const TaskCode& code) {
    std::optional<std::size_t> depth = depth_of_caller(target);
    if (!depth) {
        index_frames(code);
        depth = by_function_.find(code.start_of_function(target));
    }
    truncate(depth.value_or(frames_.size()));
    return depth.has_value();
}

void CallStack::index_frames(const TaskCode& code) {
    by_function_.truncate(indexed_);
    for (; indexed_ < frames_.size(); ++indexed_) {
        by_function_.push(code.start_of_function(frames_[indexed_].place()));
    }
}

void CallStack::drop_ended(std::vector<Activation>& activations) const {
    const auto has_ended = [this](const Activation& run) {
        return run.depth > frames_.size() || (run.depth != 0 && frames_[run.depth - 1].serial != run.serial);
    };
    while (!activations.empty() && has_ended(activations.back())) {
        activations.pop_back();
    }
}

void CallStack::truncate(std::size_t depth) {
    frames_.resize(depth);
    indexed_ = std::min(indexed_, depth);
}

}  // namespace tracefab
