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

/// A tail call or a jump table. Either may lead to an address that also follows a call.
bool is_plain_jump(Address source, Address target, const TaskCode& code) {
    const Address function = code.start_of_function(target);
    return function != Address{} && (function == target || function == code.start_of_function(source));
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

void CallStack::StackIndex::push(Address key) {
    depths_[key].push_back(keys_.size());
    keys_.push_back(key);
}

void CallStack::StackIndex::truncate(std::size_t size) {
    for (; keys_.size() > size; keys_.pop_back()) {
        depths_[keys_.back()].pop_back();
    }
}

std::optional<std::size_t> CallStack::StackIndex::find(Address key) const {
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
    plain_jumps_.clear();
    by_return_address_ = {};
    indexed_calls_ = 0;
    by_function_ = {};
    indexed_frames_ = 0;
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

void CallStack::divert_to(Address target, const TaskCode& code) {
    const Address expected = std::exchange(pc_, target);
    if (expected != in_sigreturn) {
        if (expected != not_begun && !resumes(expected, target)) {
            push(expected, target, true);
        }
    } else if (frames_.empty() || !frames_.back().is_interrupted) {
        // A capture shows a signal just after an indirect branch as its target, so that branch ends only now.
        if (returns_to(target)) {
            truncate(frames_.size() - 1);
        }
    } else if (resumes(frames_.back().return_address, target) || code.start_of_function(target) != target) {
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
            if (is_plain_call(block) || code.start_of_function(block.next) == block.next) {
                call(block);
            }
            return true;
        default: return true;
    }
}

bool CallStack::is_plain_call(const Block& block) {
    return (block.branch == BranchKind::Call || block.branch == BranchKind::IndirectCall) && block.next != block.end();
}

bool CallStack::leaves_frames_alone(const Block& block, const TaskCode& code) {
    return block.branch < BranchKind::Call ||
           (block.branch == BranchKind::IndirectJump && is_plain_jump(block.start, block.next, code));
}

void CallStack::note_call(Address return_address) {
    const auto own = calls_.begin() + static_cast<std::ptrdiff_t>(frames_.empty() ? 0 : frames_.back().calls_before);
    if (own == calls_.end() || calls_.back().return_address < return_address) {
        calls_.emplace_back() = {return_address, frames_.size()};
    } else if (const auto place =
                   std::ranges::lower_bound(own, calls_.end(), return_address, {}, &Call::return_address);
               place->return_address != return_address) {
        indexed_calls_ = std::min<std::size_t>(indexed_calls_, place - calls_.begin());
        calls_.insert(place, {return_address, frames_.size()});
    }
}

void CallStack::push(Address return_address, Address callee, bool is_interrupted) {
    frames_.emplace_back() = {return_address, is_interrupted, ++last_serial_, callee, calls_.size()};
}

void CallStack::call(const Block& block) {
    const Address return_address = block.end();
    note_call(return_address);
    push(return_address, block.next, false);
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
    constexpr std::size_t remembered = 61;
    plain_jumps_.resize(remembered);
    auto& known = plain_jumps_[(raw(source) + raw(target)) % remembered];
    if (known == std::pair(source, target)) {
        return true;
    }
    if (is_plain_jump(source, target, code)) {
        known = {source, target};
        return true;
    }
    const Address function = code.start_of_function(target);
    const bool stays = function == code.start_of_function(source);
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
    by_return_address_.truncate(indexed_calls_);
    for (; indexed_calls_ < calls_.size(); ++indexed_calls_) {
        by_return_address_.push(calls_[indexed_calls_].return_address);
    }
    const std::optional<std::size_t> call = by_return_address_.find(target);
    return call ? std::optional(calls_[*call].depth) : std::nullopt;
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
    by_function_.truncate(indexed_frames_);
    for (; indexed_frames_ < frames_.size(); ++indexed_frames_) {
        by_function_.push(code.start_of_function(frames_[indexed_frames_].place()));
    }
}

void CallStack::truncate(std::size_t depth) {
    if (depth < frames_.size()) {
        calls_.erase(calls_.begin() + static_cast<std::ptrdiff_t>(frames_[depth].calls_before), calls_.end());
        frames_.erase(frames_.begin() + static_cast<std::ptrdiff_t>(depth), frames_.end());
        indexed_frames_ = std::min(indexed_frames_, depth);
        indexed_calls_ = std::min(indexed_calls_, calls_.size());
    }
}

}  // namespace tracefab
