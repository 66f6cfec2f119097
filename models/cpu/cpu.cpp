#include "tracefab/cpu/cpu.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tracefab {
namespace {

constexpr std::uint64_t ipc_scale = Pacing::ipc_scale;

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
    };
    return entries;
}

Cpu::Cpu(const sc_core::sc_module_name& name, const CpuParams& params, ClockDomain& clock)
    : Component(name, clock), params_(checked(this->name(), params)), pacing_(params.ipc.count()) {}

Cpu::Stop Cpu::run(EventSource& source, const Context& context) {
    scheduler().settle();
    source_ = &source;
    pacing_.restart(clock().cycle());
    if (tracer_ != nullptr) {
        tracer_->change_context(context);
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
        if (const auto* block = std::get_if<Block>(event)) {
            const Cycle due = pacing_.completion_of(block->count);
            if (due <= cycle && retire(*block, cycle)) {
                source_->pop();
                continue;
            }
            if (interrupt_raised_ < now() && !masked_) {
                take_interrupt(*block, cycle);
                return asleep;
            }
            return due <= cycle ? asleep : look_ahead(due);
        }
        source_->pop();
        if (const auto* trap = std::get_if<Trap>(event)) {
            enter_kernel(*trap, Stop::Trap);
            return asleep;
        }
        if (tracer_ != nullptr) {
            tracer_->change_context(std::get<Context>(*event));
        }
    }
    if (ends_quietly_) {
        stop(Stop::End);
    } else {
        enter_kernel({TrapKind::Interrupt, pc_}, Stop::End);
    }
    return asleep;
}

Cycle Cpu::look_ahead(Cycle first_due) {
    // Lockstep goes block by block, and so checks that skips and plans change nothing.
    if (scheduler().pace() == Pace::Lockstep || (interrupt_raised_ != Time::never() && !masked_)) {
        return first_due;
    }
    const Cycle silence_ends = tracer_ != nullptr ? tracer_->begin_silence(*this) : Cycle::never();
    if (silence_ends > first_due) {
        // The stretch's last block retires in the ordinary way, so whatever follows it comes on its own edge.
        return skip_until_ = std::min(silence_ends, pacing_.completion_of(source_->clear_stretch()));
    }
    return interrupt_raised_ == Time::never() ? offer_plan(first_due) : first_due;
}

void Cpu::end_skip(Cycle last_edge) {
    skip_until_ = {};
    std::uint64_t skipped = 0;
    try {
        skipped = source_->skip(pacing_.instructions_by(last_edge));
    } catch (const std::runtime_error&) {
        stop_with_error();
    }
    count(skipped);
    if (tracer_ != nullptr) {
        tracer_->skip(skipped);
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
    const std::uint32_t next = taken.blocks < blocks.size() ? blocks.block(taken.blocks).count : 0;
    return plan_ends_ = pacing_.completion_of(taken.instructions + next);
}

void Cpu::end_plan(const Planned& retired) {
    const EventRun blocks = std::exchange(plan_, std::nullopt)->blocks();
    if (retired.blocks == blocks.size()) {
        plan_length_ = std::min(plan_length_ * 2, longest_plan);
    } else {
        plan_length_ = std::max(std::min(plan_length_, blocks.size()) / 4, shortest_plan);
        wake();
    }
    if (retired.blocks != 0) {
        count(retired.instructions);
        pc_ = blocks.block(retired.blocks - 1).next;
        source_->pop(retired.blocks);
    }
}

void Cpu::catch_up() {
    if (const Cycle next = tick(clock().cycle()); next != asleep) {
        wake_at(next);
    }
}

void Cpu::count(std::uint64_t instructions) {
    retired_ += instructions;
    pacing_.retire(instructions);
}

bool Cpu::retire(const Block& block, Cycle cycle) {
    if (tracer_ != nullptr && !tracer_->retire(block, *this)) {
        stalled_since_ = std::min(stalled_since_, cycle);
        return false;
    }
    end_stall(cycle);
    count(block.count);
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
    const std::uint64_t into_block = pacing_.instructions_by(cycle);
    if (into_block != 0 && into_block < block.count) {
        Block rest = block;
        if (retire(rest.split_front(static_cast<std::uint32_t>(into_block)), cycle)) {
            source_->pop_instructions(static_cast<std::uint32_t>(into_block));
        }
    }
    end_stall(cycle);
    interrupt_raised_ = Time::never();
    enter_kernel({TrapKind::Interrupt, std::get<Block>(*source_->peek()).start}, Stop::Interrupt);
}

void Cpu::enter_kernel(const Trap& trap, Stop reason) {
    ++traps_;
    if (tracer_ != nullptr) {
        tracer_->trap(trap, trap.kind == TrapKind::Interrupt ? vectors_.interrupt : vectors_.trap);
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
