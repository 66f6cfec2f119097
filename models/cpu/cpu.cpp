#include "tracefab/cpu/cpu.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tracefab {
namespace {

constexpr std::uint64_t ipc_scale = Pacing::ipc_scale;

struct Skipped {
    std::uint64_t instructions = 0;
    std::uint64_t work = 0;
};

/// Passes the whole blocks within `most` work, which must be less than that of the stretch ahead.
Skipped skip_work(EventSource& source, std::uint64_t most) {
    if (!source.is_timed()) {
        const std::uint64_t instructions = source.skip(most);
        return {instructions, instructions};
    }
    const EventRun run = source.at_hand();
    Skipped skipped;
    std::size_t blocks = 0;
    for (; skipped.work + run.work_of(blocks) <= most; ++blocks) {
        skipped = {skipped.instructions + run.block(blocks).count, skipped.work + run.work_of(blocks)};
    }
    if (blocks != 0) {
        source.pop(blocks);
    }
    return skipped;
}

}  // namespace

ParameterTable<CpuParams> CpuParams::table() {
    static constexpr std::array<std::string_view, 2> isas{"aarch64", "rv64"};
    static constexpr std::array entries{
        parameter<CpuParams, &CpuParams::isa>(
            documented(choice_info("isa", isas, "The instruction set of the programs that it replays"))),
        parameter<CpuParams, &CpuParams::ipc>({.name = "ipc",
                                               .unit = Unit::Ratio,
                                               .min = ipc_scale / 100,
                                               .max = 16 * ipc_scale,
                                               .meaning = "Instructions retired per cycle"}),
        parameter<CpuParams, &CpuParams::system_register_time>(
            {.name = "system_register_time",
             .unit = Unit::Cycles,
             .min = 1,
             .max = 10'000,
             .meaning = "Of an access to a register of its ETE or TRBE, or a barrier"}),
        parameter<CpuParams, &CpuParams::unknown_code_time>(
            {.name = "unknown_code_time",
             .unit = Unit::Cycles,
             .min = 0,
             .max = 1'000'000'000,
             .meaning = "Of a gap or an untraced handler in an imported workload, where that has no times"}),
    };
    return entries;
}

Cpu::Cpu(const sc_core::sc_module_name& name, const CpuParams& params, ClockDomain& clock)
    : Component(name, clock), params_(checked(this->name(), params)), pacing_(params.ipc.count()) {}

Cpu::Stop Cpu::run(EventSource& source, const Context& context) {
    Stop reason = run_at_one_privilege(source, context, false);
    while (reason == Stop::Privilege) {
        reason = run_at_one_privilege(source, context, true);
    }
    return reason;
}

Cpu::Stop Cpu::run_at_one_privilege(EventSource& source, const Context& context, bool goes_on) {
    scheduler().settle();
    source_ = &source;
    if (!goes_on) {
        pacing_.restart(clock().cycle());
        unknown_code_ends_ = {};
    }
    context_ = {source.own_privilege().value_or(context.privilege), context.id};
    if (tracer_ != nullptr) {
        tracer_->change_context(context_);
    }
    wake();
    sc_core::wait(stopped_);
    scheduler().settle();
    if (source_error_) {
        std::rethrow_exception(std::exchange(source_error_, nullptr));
    }
    return stop_reason_;
}

Cpu::Stop Cpu::run_through(EventSource& source, const Context& context) {
    scheduler().settle();
    ends_quietly_ = true;
    const Stop reason = run(source, context);
    ends_quietly_ = false;
    return reason;
}

void Cpu::interrupt() {
    scheduler().settle();
    interrupt_raised_ = std::min(interrupt_raised_, now());
    wake();
}

void Cpu::mask_interrupts(bool masked) {
    scheduler().settle();
    masked_ = masked;
    wake();
}

std::uint64_t Cpu::retired() const {
    settle();
    // Only the source knows where blocks end, and ending a skip early changes nothing that can be seen.
    const_cast<Cpu*>(this)->end_silence();
    if (!plan_) {
        return retired_;
    }
    Plan past = *plan_;
    past.end_by(clock().cycle());
    return retired_ + past.walk([](const Block& /*block*/, std::uint64_t /*after*/) { return true; }).instructions;
}

Cycle Cpu::stall_cycles() const {
    settle();
    return stall_cycles_ + (clock().cycle() - std::min(clock().cycle(), stalled_since_));
}

Cycle Cpu::busy_cycles() const {
    if (plan_ && is_timed_) {
        tracer_->conclude_plan();
    }
    const std::uint64_t all = retired();
    return timed_cycles_ + Cycle{(all - timed_instructions_) * ipc_scale / params_.ipc.count()};
}

void Cpu::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"instructions", retired(), "Instructions retired"});
    counters.push_back({"traps", traps_, "Entries to the kernel"});
    counters.push_back({"stall_cycles", stall_cycles().count(), "Cycles held by the tracer"});
}

void Cpu::on_reset(Loss /*cause*/) {
    if (plan_) {
        tracer_->conclude_plan();
    }
    end_silence();
    if (source_ != nullptr) {
        end_stall(clock().cycle());
        stop(Stop::Interrupt);
    }
    interrupt_raised_ = Time::never();
    masked_ = false;
    pc_ = {};
}

Cycle Cpu::tick(Cycle cycle) {
    if (plan_) {
        if (cycle < plan_ends_ && interrupt_raised_ == Time::never()) {
            return plan_ends_;
        }
        tracer_->conclude_plan();
    } else if (is_skipping()) {
        if (cycle < skip_until_ && (interrupt_raised_ == Time::never() || masked_)) {
            return skip_until_;
        }
        end_skip(cycle - one_cycle);
    }
    if (source_ == nullptr) {
        return asleep;
    }
    try {
        return execute(cycle);
    } catch (const std::runtime_error&) {
        stop_with_error();
        return asleep;
    }
}

Cycle Cpu::execute(Cycle cycle) {
    for (const CpuEvent* event = source_->peek(); event != nullptr; event = source_->peek()) {
        if (unknown_code_ends_ != Cycle{} && !leave_unknown_code(cycle)) [[unlikely]] {
            return unknown_code_ends_;
        }
        const auto* block = std::get_if<Block>(event);
        if (block == nullptr) {
            if (!take_event(*event)) {
                return asleep;
            }
            continue;
        }
        const std::uint32_t work = work_of_next(*block);
        const Cycle due = pacing_.completion_of(work);
        if (due <= cycle && retire(*block, work, cycle)) {
            source_->pop();
            continue;
        }
        if (interrupt_raised_ < now() && !masked_) {
            take_interrupt(*block, cycle);
            return asleep;
        }
        return due <= cycle ? asleep : look_ahead(due);
    }
    if (ends_quietly_) {
        stop(Stop::End);
    } else {
        enter_kernel({TrapKind::Interrupt, pc_}, Stop::End);
    }
    return asleep;
}

inline std::uint32_t Cpu::work_of_next(const Block& block) {
    if (source_->is_timed() != is_timed_) [[unlikely]] {
        change_pacing();
    }
    return is_timed_ ? source_->at_hand().work_of(0) : block.count;
}

bool Cpu::take_event(CpuEvent event) {
    source_->pop();
    if (const auto* trap = std::get_if<Trap>(&event)) {
        return take_trap(*trap);
    }
    context_ = std::get<Context>(event);
    if (tracer_ != nullptr) {
        tracer_->change_context(context_);
    }
    return true;
}

Cycle Cpu::look_ahead(Cycle first_due) {
    // Lockstep goes block by block, and so checks that skips and plans change nothing.
    if (scheduler().pace() == Pace::Lockstep || (interrupt_raised_ != Time::never() && !masked_)) {
        return first_due;
    }
    const Cycle silence_ends = tracer_ != nullptr ? tracer_->begin_silence(*this) : Cycle::never();
    if (silence_ends > first_due) {
        // The stretch's last block retires in the ordinary way, so whatever follows it comes on its own edge.
        const std::uint64_t stretch = is_timed_ ? source_->at_hand().total_cycles() : source_->clear_stretch();
        return skip_until_ = std::min(silence_ends, pacing_.completion_of(stretch));
    }
    return interrupt_raised_ == Time::never() ? offer_plan(first_due) : first_due;
}

void Cpu::end_skip(Cycle last_edge) {
    skip_until_ = {};
    Skipped skipped;
    try {
        skipped = skip_work(*source_, pacing_.work_by(last_edge));
    } catch (const std::runtime_error&) {
        stop_with_error();
    }
    count(skipped.instructions, skipped.work);
    if (tracer_ != nullptr) {
        tracer_->skip(skipped.instructions);
    }
}

void Cpu::end_silence() {
    if (is_skipping()) {
        // On the edge on which the skip ends by itself, the CPU's own tick is still to come.
        end_skip(std::min(clock().cycle(), skip_until_ - one_cycle));
        wake();
    }
}

Cycle Cpu::offer_plan(Cycle first_due) {
    // Software may well look at the tracer when it next runs, and so end the plan.
    constexpr Cycle shortest_reach{512};
    const Cycle present = clock().cycle();
    const Time horizon = std::min(scheduler().horizon(), clock().time_of(present + Cycle{Plan::longest}));
    const EventRun blocks = source_->at_hand();
    Plan plan(blocks.first(std::min(blocks.size(), plan_length_)), pacing_, present,
              std::max(clock().edge_at(horizon), present + shortest_reach));
    const Planned taken = tracer_->accept_plan(plan, *this);
    if (taken.blocks == 0) {
        return first_due;
    }
    plan.keep(taken.blocks);
    plan_ = plan;
    const std::uint32_t next = taken.blocks < blocks.size() ? blocks.work_of(taken.blocks) : 0;
    return plan_ends_ = pacing_.completion_of(plan.work_of(taken) + next);
}

void Cpu::end_plan(const Planned& retired) {
    const std::uint64_t work = plan_->work_of(retired);
    const EventRun blocks = std::exchange(plan_, std::nullopt)->blocks();
    if (retired.blocks == blocks.size()) {
        plan_length_ = std::min(plan_length_ * 2, longest_plan);
    } else {
        plan_length_ = std::max(std::min(plan_length_, blocks.size()) / 4, shortest_plan);
        wake();
    }
    if (retired.blocks != 0) {
        count(retired.instructions, work);
        pc_ = blocks.block(retired.blocks - 1).next;
        source_->pop(retired.blocks);
    }
}

void Cpu::catch_up() {
    if (const Cycle next = tick(clock().cycle()); next != asleep) {
        wake_at(next);
    }
}

void Cpu::change_pacing() {
    const Cycle origin = pacing_.completion_of(0);
    is_timed_ = !is_timed_;
    pacing_ = Pacing(is_timed_ ? ipc_scale : params_.ipc.count());
    pacing_.restart(origin);
    if (tracer_ != nullptr) {
        tracer_->note_pacing(is_timed_);
    }
}

void Cpu::count(std::uint64_t instructions, std::uint64_t work) {
    retired_ += instructions;
    pacing_.retire(work);
    if (is_timed_) {
        timed_instructions_ += instructions;
        timed_cycles_ += Cycle{work};
    }
}

bool Cpu::retire(const Block& block, std::uint32_t work, Cycle cycle) {
    if (tracer_ != nullptr && !tracer_->retire(block, *this)) {
        stalled_since_ = std::min(stalled_since_, cycle);
        return false;
    }
    end_stall(cycle);
    count(block.count, work);
    pc_ = block.next;
    return true;
}

void Cpu::end_stall(Cycle cycle) {
    if (stalled_since_ != Cycle::never()) {
        const Cycle length = cycle - std::exchange(stalled_since_, Cycle::never());
        pacing_.delay(length);
        stall_cycles_ += length;
    }
}

void Cpu::take_interrupt(const Block& block, Cycle cycle) {
    const std::uint64_t whole = source_->at_hand().work_of(0);
    if (const std::uint64_t done = pacing_.work_by(cycle); done != 0 && done < whole) {
        const auto work = static_cast<std::uint32_t>(done);
        const auto instructions = static_cast<std::uint32_t>(block.count * done / whole);
        Block rest = block;
        if (instructions == 0) {
            count(0, work);
        }
        if (instructions == 0 || retire(rest.split_front(instructions), work, cycle)) {
            source_->pop_instructions(instructions, work);
        }
    }
    end_stall(cycle);
    interrupt_raised_ = Time::never();
    enter_kernel({TrapKind::Interrupt, std::get<Block>(*source_->peek()).start}, Stop::Interrupt);
}

bool Cpu::take_trap(const Trap& trap) {
    if (trap.privilege) {
        source_->take_privilege(*trap.privilege);
    }
    if (trap.course == Course::Kernel) {
        enter_kernel(trap, Stop::Trap);
        return false;
    }
    traps_ += trap.course == Course::Exception ? 1 : 0;
    if (tracer_ != nullptr && trap.course == Course::Exception) {
        tracer_->trap(trap, vector_for(trap));
    } else if (tracer_ != nullptr && trap.course == Course::Gap) {
        tracer_->pass_unknown_code();
    }
    if (trap.hides_code()) {
        begin_unknown_code();
    }
    if (trap.privilege) {
        stop(Stop::Privilege);
    } else if (tracer_ != nullptr && trap.course == Course::Exception) {
        tracer_->change_context(context_);
    }
    return !trap.privilege;
}

void Cpu::begin_unknown_code() {
    const CpuEvent* next = source_->peek();
    if (next != nullptr && std::holds_alternative<Block>(*next) && !source_->is_timed()) {
        unknown_code_ends_ = clock().cycle() + params_.unknown_code_time;
    }
}

bool Cpu::leave_unknown_code(Cycle cycle) {
    if (cycle < unknown_code_ends_) {
        return false;
    }
    pacing_.restart(std::exchange(unknown_code_ends_, {}));
    if (tracer_ != nullptr) {
        tracer_->note_pacing(is_timed_);
    }
    return true;
}

Address Cpu::vector_for(const Trap& trap) const {
    if (trap.handler != Address{}) {
        return trap.handler;
    }
    return trap.kind == TrapKind::Interrupt ? vectors_.interrupt : vectors_.trap;
}

void Cpu::enter_kernel(const Trap& trap, Stop reason) {
    ++traps_;
    if (tracer_ != nullptr) {
        tracer_->trap(trap, vector_for(trap));
    }
    stop(reason);
}

void Cpu::stop(Stop reason) {
    source_ = nullptr;
    stop_reason_ = reason;
    scheduler().notify(stopped_);
}

void Cpu::stop_with_error() {
    // SystemC would flatten it into a report; the software that supplied the source can do better.
    source_error_ = std::current_exception();
    stop(Stop::End);
}

}  // namespace tracefab
