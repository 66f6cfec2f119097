#include "tracefab/cpu/cpu.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace tracefab {
namespace {

constexpr std::uint64_t ipc_scale = 1000;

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
    };
    return entries;
}

Cpu::Cpu(const sc_core::sc_module_name& name, const CpuParams& params, ClockDomain& clock)
    : Component(name, clock),
      params_(checked(this->name(), params)),
      ipc_reciprocal_(std::numeric_limits<std::uint64_t>::max() / params.ipc.count() + 1) {}

Cpu::Stop Cpu::run(EventSource& source, const Context& context) {
    scheduler().settle();
    source_ = &source;
    origin_ = clock().cycle();
    retired_before_ = retired_;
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
    const auto plan = std::span(plan_).first(planned_);
    const auto past = std::find_if(plan.rbegin(), plan.rend(),
                                   [this](const PlannedBlock& entry) { return entry.cycle <= clock().cycle(); });
    return retired_ + (past != plan.rend() ? past->instructions : 0);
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

Cycle Cpu::tick(Cycle cycle) {
    if (planned_ != 0) {
        if (cycle < plan_[planned_ - 1].cycle && interrupt_raised_ == Time::never()) {
            return plan_[planned_ - 1].cycle;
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
            const Cycle due = completion_of(block->count);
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
        return skip_until_ = std::min(silence_ends, completion_of(source_->clear_stretch()));
    }
    return interrupt_raised_ == Time::never() ? offer_plan(first_due) : first_due;
}

void Cpu::end_skip(Cycle last_edge) {
    skip_until_ = {};
    std::uint64_t skipped = 0;
    try {
        skipped = source_->skip(instructions_by(last_edge));
    } catch (const std::runtime_error&) {
        stop_with_error();
    }
    retired_ += skipped;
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
    const EventRun events = source_->at_hand();
    const std::size_t most = std::min(events.size(), plan_length_);
    std::size_t length = 0;
    for (std::uint64_t instructions = 0; length < most; ++length) {
        const Block& block = events.block(length);
        instructions += block.count;
        plan_[length] = {&block, completion_of(instructions), instructions};
    }
    planned_ = tracer_->accept_plan(std::span(plan_).first(length), *this);
    if (planned_ == 0) {
        plan_length_ = shortest_plan;
        return first_due;
    }
    return plan_[planned_ - 1].cycle;
}

void Cpu::end_plan(std::size_t blocks) {
    if (blocks == std::exchange(planned_, 0)) {
        plan_length_ = std::min(plan_length_ * 2, longest_plan);
    } else {
        plan_length_ = std::max(plan_length_ / 4, shortest_plan);
        wake();
    }
    if (blocks != 0) {
        retired_ += plan_[blocks - 1].instructions;
        pc_ = plan_[blocks - 1].block->next;
        source_->pop(blocks);
    }
}

void Cpu::catch_up() {
    if (const Cycle next = tick(clock().cycle()); next != asleep) {
        wake_at(next);
    }
}

Cycle Cpu::completion_of(std::uint64_t instructions) const {
    const std::uint64_t work = (retired_ - retired_before_ + instructions) * ipc_scale + params_.ipc.count() - 1;
    return origin_ + Cycle{static_cast<std::uint64_t>((WideUnsigned{work} * ipc_reciprocal_) >> 64U)};
}

std::uint64_t Cpu::instructions_by(Cycle edge) const {
    return (edge - origin_).count() * params_.ipc.count() / ipc_scale - (retired_ - retired_before_);
}

bool Cpu::retire(const Block& block, Cycle cycle) {
    if (tracer_ != nullptr && !tracer_->retire(block, *this)) {
        stalled_since_ = std::min(stalled_since_, cycle);
        return false;
    }
    end_stall(cycle);
    retired_ += block.count;
    pc_ = block.next;
    return true;
}

void Cpu::end_stall(Cycle cycle) {
    if (stalled_since_ != Cycle::never()) {
        const Cycle length = cycle - std::exchange(stalled_since_, Cycle::never());
        origin_ += length;
        stall_cycles_ += length;
    }
}

void Cpu::take_interrupt(const Block& block, Cycle cycle) {
    const std::uint64_t into_block = instructions_by(cycle);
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
