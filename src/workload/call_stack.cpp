#include "workload/call_stack.hpp"

#include <algorithm>

#include "workload/signal_trampoline.hpp"

namespace tracefab {
namespace {

/// Zero if the code does not tell.
Address start_of_function(Address address, const TaskCode& code) {
    const Mapping* mapping = code.space.mapping_at(address);
    return mapping != nullptr ? code.symbols.function_start(*mapping, address) : Address{};
}

bool follows_signal_trampoline(Address address, const TaskCode& code) {
    const std::size_t size = sizeof(code.isa.signal_trampoline.opcodes);
    const ByteView bytes = code.space.bytes_at(Address{raw(address) - size});
    return bytes.size() >= size && is_signal_trampoline(code.isa, bytes.first(size));
}

/// Linux restarts a system call by going back to its instruction.
bool resumes(Address stopped_at, Address address) {
    return address == stopped_at || address + Block::full_size == stopped_at;
}

}  // namespace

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
            frames_.push_back({.return_address = expected, .is_interrupted = true, .serial = ++last_serial_});
        }
    } else if (frames_.empty() || !frames_.back().is_interrupted) {
        // A capture shows a signal just after an indirect branch as its target, so that branch ends only now.
        if (returns_to(address)) {
            truncate(frames_.size() - 1);
        }
    } else if (resumes(frames_.back().return_address, address) || start_of_function(address, code) != address) {
        // The start of a function would be the handler of a further signal.
        truncate(frames_.size() - 1);
    }
}

bool CallStack::take_branch(const Block& block, const TaskCode& code) {
    switch (block.branch) {
        case BranchKind::Return: return return_to(block.next, code);
        case BranchKind::IndirectJump: return jump(block.start, block.next, code);
        case BranchKind::Swap:
            // The first swap to a co-routine has nothing to return to.
            truncate(frames_.size() - (returns_to(block.next) ? 1 : 0));
            call(block.end());
            return true;
        case BranchKind::Call:
        case BranchKind::IndirectCall:
            // A call of the next instruction only reads the PC.
            if (block.next != block.end() || start_of_function(block.next, code) == block.next) {
                call(block.end());
            }
            return true;
        default: return true;
    }
}

void CallStack::call(Address return_address) {
    std::vector<Activation>& callers = callers_[return_address];
    drop_ended(callers);
    if (callers.empty() || callers.back().depth != frames_.size()) {
        callers.push_back({frames_.size(), frames_.empty() ? 0 : frames_.back().serial});
    }
    frames_.push_back({.return_address = return_address, .serial = ++last_serial_});
}

bool CallStack::return_to(Address target, const TaskCode& code) {
    if (returns_to(target)) [[likely]] {
        truncate(frames_.size() - 1);
        return true;
    }
    // A handler returns to the trampoline, which runs in its place.
    return follows_signal_trampoline(target + sizeof(code.isa.signal_trampoline.opcodes), code) ||
           start_of_function(target, code) == target || unwind_to(target, code);
}

bool CallStack::jump(Address source, Address target, const TaskCode& code) {
    auto& known = plain_jumps_[(raw(source) + raw(target)) % plain_jumps_.size()];
    if (known == std::pair(source, target)) {
        return true;
    }
    // A tail call or a jump table. Either may lead to an address that also follows a call.
    const Address function = start_of_function(target, code);
    if (function == target || function == start_of_function(source, code)) {
        known = {source, target};
        return true;
    }
    return unwind_to(target, code) || function == Address{};
}

// Control flow cannot tell apart the runs of a recursive function that fit equally well. The innermost is assumed.
bool CallStack::unwind_to(Address target, const TaskCode& code) {
    index_frames(code);
    std::optional<std::size_t> depth;
    if (const auto callers = callers_.find(target); callers != callers_.end()) {
        drop_ended(callers->second);
        if (!callers->second.empty()) {
            depth = callers->second.back().depth;
        }
    }
    if (!depth) {
        depth = by_function_.find(start_of_function(target, code));
    }
    truncate(depth.value_or(frames_.size()));
    return depth.has_value();
}

void CallStack::index_frames(const TaskCode& code) {
    by_function_.truncate(indexed_);
    for (; indexed_ < frames_.size(); ++indexed_) {
        by_function_.push(start_of_function(frames_[indexed_].place(), code));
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
