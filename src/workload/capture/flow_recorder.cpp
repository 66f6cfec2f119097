#include "workload/capture/flow_recorder.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "qemu/capture/targets.hpp"

namespace tracefab {

void FlowRecorder::enter(const Stretch& stretch) {
    if (is_running_) {
        leave_for(stretch);
    } else if (open_call_) {
        leave_system_call(stretch.start);
    }
    running_ = stretch;
    is_running_ = true;
    not_started_ = 0;
}

std::size_t FlowRecorder::enter_each(std::span<const std::uint32_t> ids, std::span<const Stretch> stretches) {
    known_.fit(stretches.size());
    std::size_t taken = 0;
    for (std::uint32_t running = 0; taken < ids.size() && !reached_limit_;) {
        const std::uint32_t id = ids[taken];
        if (id >= stretches.size()) {
            break;
        }
        taken++ == 0 ? enter(stretches[id]) : enter_and_learn(running, id, stretches[id]);
        running = id;
        if (std::exchange(known_renumberings_, writer_.renumberings()) != writer_.renumberings()) {
            known_.forget_all();
        }
        if (open_.count == 0) {
            taken += enter_known(running, ids.subspan(taken));
            running_ = stretches[running];
        }
    }
    return taken;
}

void FlowRecorder::enter_and_learn(std::uint32_t left, std::uint32_t id, const Stretch& stretch) {
    const bool begins_block = open_.count == 0;
    const std::uint32_t count = running_.count;
    const std::uint64_t traps = traps_written_;
    latest_count_ = 0;
    enter(stretch);
    if (begins_block && count != 0 && latest_count_ == count && traps_written_ == traps) {
        known_.add(left, id, latest_number_, count);
    }
}

// This runs once for nearly every branch of the guest.
std::size_t FlowRecorder::enter_known(std::uint32_t& running, std::span<const std::uint32_t> ids) {
    std::array<PathTable::Number, 2048> numbers;  // NOLINT(*-member-init): clearing it would cost more than filling it
    const std::size_t most = std::min({ids.size(), numbers.size(), allowance_ / Stretch::most_instructions});
    std::uint32_t left = running;
    std::uint64_t instructions = 0;
    std::size_t taken = 0;
    for (; taken < most; ++taken) {
        const std::uint32_t entered = ids[taken];
        const KnownBlocks::Entry* const block = known_.find(left, entered);
        if (block == nullptr) {
            break;
        }
        numbers[taken] = block->number;
        instructions += block->instructions;
        left = entered;
    }
    writer_.add(std::span(numbers).first(taken));
    retired_ += instructions;
    allowance_ -= instructions;
    running = left;
    return taken;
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
    const std::uint32_t retiring = isa_.system_call_retires ? running_.count : std::max(running_.count, 1U) - 1;
    retire(retiring);
    is_running_ = false;
    open_call_ = Trap{TrapKind::SystemCall, running_.address_of(retiring)};
    request_ = {.system_call = number};
}

void FlowRecorder::leave_system_call(Address next) {
    saw_signal_handler_ |= next != running_.end() && !request_.exec;
    write_trap(*std::exchange(open_call_, std::nullopt), request_);
}

void FlowRecorder::leave_for(const Stretch& entered) {
    const Address next = entered.start;
    const Address end = running_.end();
    if (not_started_ == 0 && running_.last.branch != BranchKind::None) [[likely]] {
        leave_by_branch(next);
    } else if (running_.count == 0) {
        enter_handler(TrapKind::InstructionFault, running_.start);
    } else if (not_started_ == 0 && running_.last.system_call && qemu::target_for(isa_).silent_call) {
        system_call(*qemu::target_for(isa_).silent_call);
        leave_system_call(next);
    } else if (not_started_ == 0 && next == end) {
        retire(running_.count);
    } else if (next == running_.address_of(running_.count - not_started_ - 1)) {
        // QEMU abandons an atomic instruction that it can only run with the other threads stopped, and tries again.
        retire_all_but_last_started();
    } else if (not_started_ != 0) {
        enter_handler(TrapKind::DataFault, retire_all_but_last_started());
    } else if (entered.follows_no_fault || running_.reaches_page_boundary()) {
        retire(running_.count);
        enter_handler(TrapKind::Interrupt, end);
    } else {
        // With no branch and no page boundary to end the stretch, its last instruction did.
        enter_handler(TrapKind::Undefined, retire_all_but_last_started());
    }
}

void FlowRecorder::leave_by_branch(Address next) {
    const Address end = running_.end();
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
    extend_block(allowed);
    retired_ += allowed;
    allowance_ -= allowed;
    if (allowed < count) [[unlikely]] {
        first_past_limit_ = running_.address_of(allowed);
        close_block();
        reached_limit_ = true;
    }
    return !reached_limit_;
}

void FlowRecorder::extend_block(std::uint32_t count) {
    if (open_.count == 0) {
        open_.start = running_.start;
        open_.short_mask = 0;
    }
    if (running_.waits.any()) [[unlikely]] {
        for (std::uint32_t index = 0; index < count; ++index) {
            if (++open_.count; running_.waits[index]) {
                writer_.add(Block{open_.start, open_.end(), 0, open_.count, BranchKind::Wait, true});
                open_ = {.start = open_.end()};
            }
        }
    } else if (running_.short_count == 0) {
        open_.count += count;
    } else if (open_.count + count < Block::mask_bits) {
        open_.short_mask |= (running_.short_masks.front() & ((1ULL << count) - 1)) << open_.count;
        open_.count += count;
    } else {
        for (std::uint32_t index = 0; index < count; ++index, ++open_.count) {
            if (!running_.is_short(index)) {
                continue;
            }
            if (open_.count >= Block::mask_bits) {
                close_block();
                open_ = {.start = open_.next};
            }
            open_.short_mask |= 1ULL << open_.count;
        }
    }
}

void FlowRecorder::retire_with_branch(Address next, bool taken) {
    if (retire(running_.count)) {
        latest_number_ = writer_.number_of({.start = open_.start,
                                            .next = next,
                                            .short_mask = open_.short_mask,
                                            .count = open_.count,
                                            .branch = running_.last.branch,
                                            .taken = taken});
        writer_.add({&latest_number_, 1});
        latest_count_ = std::exchange(open_.count, 0);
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
