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
    flow_.target = Target::Known;
    flow_.taken = flow_.traced;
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

void Generator::allow(const Allowance& allowance) {
    const PacketContext before = packet_context();
    allowance_ = allowance;
    context_changed_ = context_changed_ || packet_context() != before;
}

void Generator::retire(const Block& block, Cycle cycle) {
    if (lead_up_to(block, cycle)) {
        flow_.taken += block.count;
        writer_.append(
            [&](std::uint8_t* next) { return put_waypoint<true>(flow_, writer_.compressor(), next, block, cycle); },
            most_for_a_block);
    }
}

Planned Generator::encode_ahead(Plan plan, Arrivals& arrivals) {
    constexpr std::uint64_t most_for_a_plan = 16 * kibibyte;
    constexpr std::uint64_t usual_for_a_block = 4;
    constexpr std::uint64_t most_with_a_sync = 3 * most_for_a_block;
    if (!flowing_ || context_changed_ || out_->produced() >= sync_at_ || timestamp_at_ <= plan.start()) {
        return {};
    }
    const std::uint64_t start = out_->produced();
    const std::uint64_t most = std::min(most_for_a_plan, usual_for_a_block * plan.blocks().size() + most_for_a_block);
    Plan::Count* const counts = arrivals.room(most + most_with_a_sync);
    const bool options =
        settings_.return_stack || settings_.branch_broadcast || settings_.cycle_threshold || plan.blocks().is_timed();
    Encoded done;
    do {
        if (writer_.options().has_any()) {
            continue;
        }
        Plan routine = plan;
        routine.end_by(timestamp_at_ - one_cycle);
        const std::uint64_t made = out_->produced();
        const std::size_t room = std::max(std::min(sync_at_, start + most), made) - made;
        writer_.append(
            [&](std::uint8_t* next) {
                return options ? encode_routine<true>(routine, done, next, next + room, counts + (made - start))
                               : encode_routine<false>(routine, done, next, next + room, counts + (made - start));
            },
            room + most_for_a_block);
    } while (out_->produced() < start + most && encode_with_host(plan, done, counts + (out_->produced() - start)));
    return {done.blocks, done.instructions};
}

bool Generator::encode_with_host(const Plan& plan, Encoded& done, Plan::Count* counts) {
    if (done.blocks == plan.blocks().size() || !host_->answers_ahead()) {
        return false;
    }
    const Block& block = plan.blocks().block(done.blocks);
    const std::uint64_t work = done.work + plan.blocks().work_of(done.blocks);
    if (block.start != flow_.pc || work > plan.most_work()) {
        return false;
    }
    const std::uint64_t before = out_->produced();
    planned_ = done.instructions;
    retire(block, plan.cycle_of(work));
    planned_ = 0;
    std::fill_n(counts, out_->produced() - before, static_cast<Plan::Count>(work));
    done = {{done.blocks + 1, done.instructions + block.count}, work};
    return true;
}

template <bool options>
[[gnu::noinline, gnu::flatten]] std::uint8_t* Generator::encode_routine(const Plan& plan, Encoded& done,
                                                                        std::uint8_t* bytes, const std::uint8_t* limit,
                                                                        Plan::Count* counts) {
    // A store of a byte could alias any member, so the loop works on copies.
    Flow flow = flow_;
    Compressor packets = writer_.compressor();
    const EventRun blocks = plan.blocks();
    const std::uint64_t most = plan.most_work();
    const Plan::Timing timing = plan.timing();
    // Both count from the start of the plan, for now.
    const std::uint64_t before_plan = flow.taken - done.instructions;
    flow.taken -= before_plan;
    flow.traced -= before_plan;
    std::uint8_t* next = bytes;
    const bool is_timed = options && blocks.is_timed();
    std::uint64_t cycles = done.work;
    const EventRun::Number* number = blocks.order.data() + done.blocks;
    for (const EventRun::Number* const end = blocks.order.data() + blocks.size(); number != end && next < limit;
         ++number) {
        const Block& block = blocks.block_numbered(*number);
        const std::uint64_t taken = flow.taken + block.count;
        const std::uint64_t work = is_timed ? cycles + blocks.cycles[number - blocks.order.data()] : taken;
        if (block.start != flow.pc || work > most) [[unlikely]] {
            break;
        }
        cycles = work;
        const auto count = static_cast<Plan::Count>(work);
        if (flow.target != Target::Known) {
            Arrivals::stamp(counts + (next - bytes), count);
            Arrivals::stamp(counts + (next - bytes) + Arrivals::stamp_width, count);
            next = put_target<options>(flow, packets, next, true);
        }
        // Without a cycle count, an atom makes one byte at most.
        if constexpr (options) {
            Arrivals::stamp(counts + (next - bytes), count);
        } else {
            counts[next - bytes] = count;
        }
        flow.taken = taken;
        next = put_waypoint<options>(flow, packets, next, block, timing(work));
    }
    done = {{static_cast<std::size_t>(number - blocks.order.data()), flow.taken}, is_timed ? cycles : flow.taken};
    flow.taken += before_plan;
    flow.traced += before_plan;
    flow_ = flow;
    writer_.compressor() = packets;
    return next;
}

bool Generator::lead_up_to(const Block& block, Cycle cycle) {
    const bool sync_due = out_->produced() >= sync_at_;
    const bool follows_on = flowing_ && block.start == flow_.pc;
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
    } else if (unreported() == 0 && sync_due) {
        resynchronise(cycle);
    } else if (unreported() == 0) {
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
    const bool is_traced = flowing_ && trap.return_address == flow_.pc;
    // The packet below says that its address is a branch's target, which is right only after that has been sent.
    const bool is_fault = trap.kind != TrapKind::SystemCall && trap.kind != TrapKind::Interrupt;
    send_target(settings_.hides_pop_at_fault && is_traced && is_fault);
    change_context({Privilege::Kernel, context_.id});
    if (!is_traced) {
        stop();
        return;
    }
    writer_.exception(exception_for(trap.kind), trap.return_address, unreported() == 0);
    flow_.traced = flow_.taken;
    flow_.pc = handler;
    // As on silicon, the vector is sent even when the kernel is filtered out, and with the context only if that is new.
    // Only a prohibition hides it.
    flow_.target = allowance_.kernel ? Target::Owed : Target::Known;
    send_target(false);
    writer_.append([&](std::uint8_t* next) { return put_cycle_count(writer_.compressor(), next, cycle); });
    send_timestamp(cycle);
    flowing_ = in_view();
}

void Generator::send_target(bool may_pop) {
    if (flow_.target == Target::Known) {
        return;
    }
    if (!context_changed_) {
        writer_.append([&](std::uint8_t* next) { return put_target<true>(flow_, writer_.compressor(), next, may_pop); },
                       most_for_a_block);
        return;
    }
    send_place();
    if (std::exchange(flow_.target, Target::Known) == Target::OwedWithExceptionReturn && settings_.exception_returns) {
        writer_.exception_return();
    }
}

template <bool options>
std::uint8_t* Generator::put_target(Flow& flow, Compressor& packets, std::uint8_t* next, bool may_pop) {
    const Target target = std::exchange(flow.target, Target::Known);
    if (target == Target::Known) {
        return next;
    }
    if (options && return_count_ != 0 && target == Target::OwedUnlessStacked && may_pop &&
        returns_[return_top_] == flow.pc) {
        return_top_ = (return_top_ + return_stack_depth - 1) % return_stack_depth;
        --return_count_;
        writer_.options().note_implied_target();
        return next;
    }
    if (forced_address_bytes_ != 0) [[unlikely]] {
        sync_bytes_ += std::exchange(forced_address_bytes_, 0);
    }
    next = packets.address(next, flow.pc);
    if (target == Target::OwedWithExceptionReturn && settings_.exception_returns) [[unlikely]] {
        next = packets.exception_return(next);
    }
    return next;
}

void Generator::resume_at(Address address, Cycle cycle) {
    flow_.taken = flow_.traced;
    if (out_->produced() >= sync_at_) {
        synchronise();
    }
    if (std::exchange(owes_opening_address_, false)) {
        writer_.address(address);
    }
    writer_.trace_on();
    forced_address_bytes_ = 0;
    flowing_ = true;
    flow_.pc = address;
    return_count_ = 0;
    counted_to_ = cycle;
    send_place();
    send_timestamp(cycle);
}

void Generator::synchronise() {
    writer_.end_atoms();
    ++syncs_;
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
    writer_.address_with_context(flow_.pc, packet_context());
    context_changed_ = false;
}

void Generator::send_timestamp(Cycle cycle) {
    timestamp_at_ = Cycle::never();
    if (settings_.timestamps) {
        const Cycle uncounted = std::min(cycle - std::min(cycle, counted_to_), largest_count);
        if (settings_.timestamp_markers) {
            writer_.timestamp_marker();
        }
        writer_.timestamp(host_->timestamp_on(cycle),
                          settings_.cycle_threshold ? std::optional(uncounted) : std::nullopt);
        timestamp_at_ = host_->next_timestamp(cycle);
    }
}

std::uint8_t* Generator::put_cycle_count(Compressor& packets, std::uint8_t* next, Cycle cycle) {
    if (!settings_.cycle_threshold || cycle - counted_to_ < *settings_.cycle_threshold) {
        return next;
    }
    const Cycle count = cycle - std::exchange(counted_to_, cycle);
    return packets.cycle_count(
        writer_.options().release(packets, next),
        count <= largest_count ? std::optional(count - *settings_.cycle_threshold) : std::nullopt);
}

template <bool options>
std::uint8_t* Generator::put_waypoint(Flow& flow, Compressor& packets, std::uint8_t* next, const Block& block,
                                      Cycle cycle) {
    // A table, because the host predicts the kind of the next branch badly.
    static constexpr auto targets = [] {
        std::array<Target, raw(BranchKind::Wait) + 1> owed{};
        owed[raw(BranchKind::IndirectJump)] = owed[raw(BranchKind::Return)] = Target::OwedUnlessStacked;
        owed[raw(BranchKind::IndirectCall)] = Target::Owed;
        owed[raw(BranchKind::TrapReturn)] = Target::OwedWithExceptionReturn;
        return owed;
    }();
    flow.pc = block.next;
    if (block.branch == BranchKind::None || block.branch == BranchKind::Wait) [[unlikely]] {
        if (block.branch == BranchKind::None || !settings_.waits_are_waypoints) {
            return next;
        }
    }
    flow.traced = flow.taken;
    flow.target = targets[raw(block.branch)];
    if constexpr (!options) {
        return packets.atom(next, block.taken);
    }
    WaypointOptions& other_ways = writer_.options();
    next = other_ways.has_any() ? other_ways.waypoint(packets, next, block) : packets.atom(next, block.taken);
    flow.target = std::max(flow.target, settings_.branch_broadcast && block.taken ? Target::Owed : Target::Known);
    if (settings_.return_stack && (block.branch == BranchKind::Call || block.branch == BranchKind::IndirectCall)) {
        return_top_ = (return_top_ + 1) % return_stack_depth;
        returns_[return_top_] = block.end();
        return_count_ = std::min(return_count_ + 1, return_stack_depth);
    }
    return put_cycle_count(packets, next, cycle);
}

PacketContext Generator::packet_context() const {
    // No virtual machine is modelled, so of the two IDs, the one that is not the task's is zero.
    const bool is_at_el2 = settings_.kernel_level == KernelLevel::El2;
    const bool vmid_has_task = is_at_el2 && settings_.vmid_is_el2_context && allowance_.el2_context;
    return {.exception_level = context_.privilege == Privilege::User ? std::uint8_t{0} : raw(settings_.kernel_level),
            .vmid = settings_.vmid_bytes != 0 ? std::optional(vmid_has_task ? raw(context_.id) : 0) : std::nullopt,
            .context_id = settings_.context_id ? std::optional(is_at_el2 ? TaskId{} : context_.id) : std::nullopt,
            .vmid_bytes = settings_.vmid_bytes};
}

}  // namespace tracefab::etm4
