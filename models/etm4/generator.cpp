#include "tracefab/etm4/generator.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::etm4 {
namespace {

// The cycle counter is as wide as its threshold.
constexpr Cycle largest_count{cycle_threshold.mask()};

ExceptionType exception_for(TrapKind kind) {
    switch (kind) {
        case TrapKind::SystemCall: return ExceptionType::Call;
        case TrapKind::Interrupt: return ExceptionType::Irq;
        case TrapKind::InstructionFault: return ExceptionType::InstructionFault;
        case TrapKind::DataFault: return ExceptionType::DataFault;
        case TrapKind::Undefined: break;
    }
    return ExceptionType::Trap;
}

}  // namespace

void Generator::start() {
    stop();
    synchronise();
}

void Generator::stop() {
    writer_.flush_atoms();
    flowing_ = false;
    target_ = Target::Known;
    unreported_ = 0;
}

void Generator::pause() {
    send_target(false);
    stop();
}

void Generator::report_events(std::uint32_t fired) {
    if (!flowing_ && out_->produced() >= sync_at_) {
        synchronise();
    }
    writer_.events(fired);
}

void Generator::flush(Cycle cycle) {
    writer_.flush_atoms();
    send_timestamp(cycle);
}

void Generator::change_context(const Context& context) {
    const PacketContext before = packet_context();
    context_ = context;
    context_changed_ = context_changed_ || packet_context() != before;
}

void Generator::retire(const Block& block, Cycle cycle) {
    if (lead_up_to(block, cycle)) {
        take(block, cycle);
    }
}

void Generator::retire_routine(const Block& block, Cycle cycle) {
    send_target(true);
    take(block, cycle);
}

void Generator::take(const Block& block, Cycle cycle) {
    unreported_ += block.count;
    pc_ = block.next;
    if (block.branch != BranchKind::None) {
        waypoint(block);
        send_cycle_count(cycle);
    }
}

bool Generator::lead_up_to(const Block& block, Cycle cycle) {
    const bool sync_due = out_->produced() >= sync_at_;
    const bool follows_on = flowing_ && block.start == pc_;
    // perf forgets the time at each context packet, and orders the CPUs by the timestamp that follows it.
    const bool timestamp_due = context_changed_ || cycle >= timestamp_at_;
    // A decoder pops its stack only at the next atom, and a sync or a Trace On before that would empty it.
    send_target(follows_on && in_view() && !sync_due);
    if (!in_view()) {
        stop();
        return false;
    }
    if (!follows_on) {
        resume_at(block.start, cycle);
    } else if (unreported_ == 0 && sync_due) {
        resynchronise(cycle);
    } else if (unreported_ == 0) {
        if (std::exchange(context_changed_, false)) {
            writer_.context(packet_context());
        }
        if (timestamp_due) {
            send_timestamp(cycle);
        }
    }
    return true;
}

void Generator::trap(const Trap& trap, Address handler, Cycle cycle) {
    // An exception is traced if the instruction before it was.
    const bool is_traced = flowing_ && trap.return_address == pc_;
    send_target(false);
    change_context({Privilege::Kernel, context_.id});
    if (!is_traced) {
        stop();
        return;
    }
    writer_.exception(exception_for(trap.kind), trap.return_address, unreported_ == 0);
    traced_ += std::exchange(unreported_, 0);
    pc_ = handler;
    // As on silicon, the vector is sent even when the kernel is filtered out, and with the context only if that is new.
    target_ = Target::Owed;
    send_target(false);
    send_cycle_count(cycle);
    send_timestamp(cycle);
    flowing_ = in_view();
}

void Generator::send_target(bool may_pop) {
    const Target target = std::exchange(target_, Target::Known);
    if (target == Target::Known) {
        return;
    }
    if (context_changed_) {
        send_place();
    } else if (return_count_ != 0 && target == Target::OwedUnlessStacked && may_pop && returns_[return_top_] == pc_) {
        return_top_ = (return_top_ + return_stack_depth - 1) % return_stack_depth;
        --return_count_;
    } else {
        writer_.address(pc_);
        sync_bytes_ += std::exchange(forced_address_bytes_, 0);
    }
    if (target == Target::OwedWithExceptionReturn) {
        writer_.exception_return();
    }
}

void Generator::resume_at(Address address, Cycle cycle) {
    unreported_ = 0;
    if (out_->produced() >= sync_at_) {
        synchronise();
    }
    if (std::exchange(owes_opening_address_, false)) {
        writer_.address(address);
    }
    writer_.trace_on();
    forced_address_bytes_ = 0;
    flowing_ = true;
    pc_ = address;
    return_count_ = 0;
    counted_to_ = cycle;
    send_place();
    send_timestamp(cycle);
}

void Generator::synchronise() {
    writer_.end_atoms();
    host_->note_sync();
    sync_at_ =
        settings_.sync_period ? out_->produced() + *settings_.sync_period : std::numeric_limits<std::uint64_t>::max();
    const std::uint64_t start = out_->produced();
    writer_.synchronise(settings_.cycle_threshold);
    sync_bytes_ += out_->produced() - start;
    return_count_ = 0;
}

void Generator::resynchronise(Cycle cycle) {
    synchronise();
    const std::uint64_t start = out_->produced();
    send_place();
    send_timestamp(cycle);
    sync_bytes_ += out_->produced() - start;
    forced_address_bytes_ = 1 + sizeof(Address);
}

void Generator::send_place() {
    writer_.address_with_context(pc_, packet_context());
    context_changed_ = false;
}

void Generator::send_timestamp(Cycle cycle) {
    timestamp_at_ = Cycle::never();
    if (settings_.timestamps) {
        const Cycle uncounted = std::min(cycle - std::min(cycle, counted_to_), largest_count);
        writer_.timestamp(host_->timestamp(), settings_.cycle_threshold ? std::optional(uncounted) : std::nullopt);
        timestamp_at_ = host_->next_timestamp(cycle);
    }
}

void Generator::send_cycle_count(Cycle cycle) {
    if (settings_.cycle_threshold && cycle - counted_to_ >= *settings_.cycle_threshold) {
        const Cycle count = cycle - std::exchange(counted_to_, cycle);
        writer_.cycle_count(count <= largest_count ? std::optional(count) : std::nullopt);
    }
}

void Generator::waypoint(const Block& block) {
    writer_.atom(block.taken);
    traced_ += std::exchange(unreported_, 0);
    // A table, because the host predicts the kind of the next branch badly.
    static constexpr auto targets = [] {
        std::array<Target, raw(BranchKind::Swap) + 1> owed{};
        owed[raw(BranchKind::IndirectJump)] = owed[raw(BranchKind::Return)] = Target::OwedUnlessStacked;
        owed[raw(BranchKind::IndirectCall)] = Target::Owed;
        owed[raw(BranchKind::TrapReturn)] = Target::OwedWithExceptionReturn;
        return owed;
    }();
    target_ =
        std::max(targets[raw(block.branch)], settings_.branch_broadcast && block.taken ? Target::Owed : Target::Known);
    if (settings_.return_stack && (block.branch == BranchKind::Call || block.branch == BranchKind::IndirectCall)) {
        return_top_ = (return_top_ + 1) % return_stack_depth;
        returns_[return_top_] = block.end();
        return_count_ = std::min(return_count_ + 1, return_stack_depth);
    }
}

PacketContext Generator::packet_context() const {
    // With no hypervisor, the VMID is always zero.
    return {.exception_level = static_cast<std::uint8_t>(context_.privilege == Privilege::User ? 0 : 1),
            .vmid = settings_.vmid_bytes != 0 ? std::optional<std::uint8_t>(0) : std::nullopt,
            .context_id = settings_.context_id ? std::optional(context_.id) : std::nullopt,
            .vmid_bytes = settings_.vmid_bytes};
}

}  // namespace tracefab::etm4
