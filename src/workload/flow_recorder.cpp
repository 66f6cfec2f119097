#include "workload/flow_recorder.hpp"

#include <algorithm>
#include <csignal>

#include "files/elf.hpp"

namespace tracefab {

// This runs once for every branch of the guest.
[[gnu::flatten]] void FlowRecorder::enter(const Stretch& stretch) {
    if (is_running_) {
        leave_for(stretch.start);
    } else if (open_call_) {
        saw_signal_handler_ |= stretch.start != open_call_->return_address && !request_.exec;
        write_trap(*open_call_, request_);
        open_call_.reset();
    }
    running_ = stretch;
    is_running_ = true;
    not_started_ = 0;
}

void FlowRecorder::enter_after(const Stretch& stretch, KernelRequest needs) {
    needs_ = std::move(needs);
    enter(stretch);
    if (needs_) {
        write_trap({TrapKind::Interrupt, stretch.start}, {});
    }
}

void FlowRecorder::stop_early(std::uint32_t not_started) {
    // The first instruction always starts. A kill can leave a count that belongs to the next stretch.
    const std::uint32_t most = std::max(running_.count, 1U) - 1;
    not_started_ = std::max(not_started_, std::min(not_started, most));
}

void FlowRecorder::system_call(std::uint32_t number) {
    retire(running_.count);
    is_running_ = false;
    open_call_ = Trap{TrapKind::SystemCall, running_.address_of(running_.count)};
    request_ = {.system_call = number};
}

void FlowRecorder::leave_for(Address next) {
    const Address end = running_.address_of(running_.count);
    if (not_started_ == 0 && running_.last.branch != BranchKind::None) [[likely]] {
        leave_by_branch(next);
    } else if (running_.count == 0) {
        enter_handler(TrapKind::InstructionFault, running_.start);
    } else if (not_started_ == 0 && next == end) {
        retire(running_.count);
    } else if (next == running_.address_of(running_.count - not_started_ - 1)) {
        // QEMU abandons an atomic instruction that it can only run with the other threads stopped, and tries again.
        retire_all_but_last_started();
    } else if (not_started_ != 0) {
        enter_handler(TrapKind::DataFault, retire_all_but_last_started());
    } else if (raw(end) % ElfFile::page_size == 0) {
        retire(running_.count);
        enter_handler(TrapKind::Interrupt, end);
    } else {
        // With no branch and no page boundary to end the stretch, its last instruction did.
        enter_handler(TrapKind::Undefined, retire_all_but_last_started());
    }
}

void FlowRecorder::leave_by_branch(Address next) {
    const Address end = running_.address_of(running_.count);
    const bool conditional = running_.last.branch == BranchKind::Conditional;
    const Address target = running_.last.target.value_or(next);
    const bool fell_through = conditional && next == end;
    if (fell_through || next == target) [[likely]] {
        retire_with_branch(next, !fell_through);
        return;
    }
    // A signal hides which way a conditional branch went. Either answer leaves the addresses true.
    const Address resume = conditional ? end : target;
    retire_with_branch(resume, !conditional);
    enter_handler(TrapKind::Interrupt, resume);
}

void FlowRecorder::end(std::optional<int> signal, std::vector<Milestone> awaits) {
    needs_ = KernelRequest{.awaits = std::move(awaits)};
    if (open_call_) {
        request_.exits = true;
        write_trap(*open_call_, request_);
    } else if (is_running_) {
        die_of(signal);
    } else {
        write_trap({TrapKind::Interrupt, running_.start}, {.exits = true});
    }
    if (reached_limit_) {
        // Other tasks may await this end.
        writer_.add({TrapKind::Interrupt, first_past_limit_}, {.exits = true});
    }
}

void FlowRecorder::die_of(std::optional<int> signal) {
    const int number = signal.value_or(0);
    const bool bad_access = number == SIGSEGV || number == SIGBUS;
    const bool bad_instruction = number == SIGILL || number == SIGTRAP;
    Trap trap{TrapKind::InstructionFault, running_.start};
    if (bad_access && not_started_ == 0 && running_.last.branch != BranchKind::None) {
        // A branch touches no data, so the fault is at its target.
        trap.return_address = running_.last.target.value_or(Address{});
        retire_with_branch(trap.return_address, true);
        lost_last_target_ = !running_.last.target && !reached_limit_;
    } else if (running_.count != 0) {
        const TrapKind other_kind = bad_instruction ? TrapKind::Undefined : TrapKind::Interrupt;
        trap = {bad_access ? TrapKind::DataFault : other_kind, retire_all_but_last_started()};
    }
    write_trap(trap, {.exits = true});
}

void FlowRecorder::cut() {
    if (open_call_) {
        write_trap(*open_call_, request_);
    } else if (is_running_ && running_.count != 0) {
        retire_all_but_last_started();
    }
    close_block();
}

/// Returns the address of the instruction that is left out.
Address FlowRecorder::retire_all_but_last_started() {
    const std::uint32_t count = running_.count - not_started_ - 1;
    retire(count);
    return running_.address_of(count);
}

/// Adds the start of the running stretch to the open block. False if the limit is in the way.
bool FlowRecorder::retire(std::uint32_t count) {
    const auto allowed = static_cast<std::uint32_t>(std::min<std::uint64_t>(count, allowance_));
    if (open_.count == 0) {
        open_.start = running_.start;
    }
    open_.count += allowed;
    retired_ += allowed;
    allowance_ -= allowed;
    if (allowed < count) [[unlikely]] {
        first_past_limit_ = running_.address_of(allowed);
        close_block();
        reached_limit_ = true;
    }
    return !reached_limit_;
}

void FlowRecorder::retire_with_branch(Address next, bool taken) {
    if (retire(running_.count)) {
        writer_.add(Block{
            .start = open_.start, .next = next, .count = open_.count, .branch = running_.last.branch, .taken = taken});
        open_.count = 0;
    }
}

void FlowRecorder::close_block() {
    if (open_.count != 0) {
        open_.next = open_.end();
        writer_.add(open_);
        open_.count = 0;
    }
}

void FlowRecorder::enter_handler(TrapKind kind, Address return_address) {
    saw_signal_handler_ |= !reached_limit_;
    write_trap({kind, return_address}, {});
}

void FlowRecorder::write_trap(const Trap& trap, KernelRequest request) {
    close_block();
    if (needs_) {
        request.awaits.insert(request.awaits.end(), needs_->awaits.begin(), needs_->awaits.end());
        request.mappings.insert(request.mappings.end(), needs_->mappings.begin(), needs_->mappings.end());
        needs_.reset();
    }
    if (!reached_limit_) {
        ++traps_written_;
        writer_.add(trap, request);
    }
}

}  // namespace tracefab
