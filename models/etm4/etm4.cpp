// The ETM's data path: from the CPU, through the FIFO, onto ATB.
#include "tracefab/etm4/etm4.hpp"

#include <algorithm>
#include <utility>

#include "tracefab/formats/frame.hpp"

namespace tracefab {

Etm4::Etm4(const sc_core::sc_module_name& name, const Etm4Params& params, ClockDomain& clock)
    : Component(name, clock), params_(checked(this->name(), params)) {
    add_registers();
    add_identity();
}

bool Etm4::retire(const Block& block, Clocked& cpu) {
    tick_first();
    const Cycle cycle = clock().cycle();
    if (cycle >= stall_from_ && cycle <= stall_until_) {
        if (is_stalling()) {
            stalled_cpu_ = &cpu;
        } else {
            cpu.wake();
        }
        times_.stall(cycle);
        return false;
    }
    times_.go_on(cycle);
    if (has_view()) {
        take_through_view(block, cycle);
    } else {
        take(block, cycle);
    }
    return true;
}

void Etm4::take(const Block& block, Cycle cycle) {
    const bool in_view = generator_.in_view();
    if ((in_view || !generator_.is_at_rest()) && can_generate(in_view)) {
        generator_.retire(block, cycle);
        after_generating();
    } else if (enabled_ && in_view) {
        dropped_ += block.count;
    }
    retired_ += block.count;
    filtered_ += enabled_ && !in_view ? block.count : 0;
}

void Etm4::trap(const Trap& trap, Address handler) {
    tick_first();
    if (can_generate(generator_.in_view() && !(has_view() && generator_.is_at_rest()))) {
        generator_.trap(trap, handler, clock().cycle());
        after_generating();
    } else {
        generator_.change_context({Privilege::Kernel, generator_.context().id});
    }
    follow_context();
}

void Etm4::change_context(const Context& context) {
    generator_.change_context(context);
    times_.begin_run(clock().cycle(), retired_);
    follow_context();
}

bool Etm4::can_generate(bool is_wanted) {
    if (!enabled_ || overflowed_) {
        return false;
    }
    if (level() >= params_.fifo_size && is_wanted) [[unlikely]] {
        overflow();
        return false;
    }
    return true;
}

void Etm4::overflow() {
    overflowed_ = true;
    ++overflows_;
    dropped_ += generator_.unreported();
    generator_.stop();
    after_generating();
}

void Etm4::after_generating() {
    record_output();
    if (stall_level_ && level() >= *stall_level_ && !is_stalling()) {
        stall_from_ = next_cycle() + params_.stall_latency;
        stall_until_ = Cycle::never();
    }
    if (has_beat() && !out.waiting()) {
        wake();
    }
}

void Etm4::record(std::uint64_t produced) {
    if (ledger() != nullptr) {
        ledger()->produce(encoder_, produced - recorded_, generator_.traced());
    }
    recorded_ = produced;
    peak_level_ = std::max(peak_level_, level());
}

std::size_t Etm4::accept_plan(std::span<const PlannedBlock> plan, Planner& cpu) {
    tick_first();
    if (!enabled_ || overflowed_ || flush_to_ || trigger_after_ || may_stall() || level() >= critical_level() / 2) {
        return 0;
    }
    if (has_view() && !plan.empty()) {
        const Cycle first = times_.of_block(plan.front().cycle, retired_, plan.front().block->count)(0);
        plan = plan.first(view_.plain_blocks(plan, first));
    }
    fifo_.compact();
    const std::size_t blocks = lookahead_.begin(plan);
    if (blocks != 0) {
        planner_ = &cpu;
        if (const Cycle next = next_tick_within_plan(clock().cycle()); next != asleep) {
            wake_at(next);
        }
    }
    return blocks;
}

void Etm4::conclude_plan() {
    tick_first();
    if (lookahead_.active()) {
        end_plan(clock().cycle());
        after_generating();
    }
}

void Etm4::end_plan(Cycle last_edge) {
    const std::span<const PlannedBlock> retired = lookahead_.end(last_edge);
    retired_ += retired.empty() ? 0 : retired.back().instructions;
    record_output();
    planner_->end_plan(retired.size());
}

Cycle Etm4::tick(Cycle cycle) {
    return lookahead_.active() ? tick_within_plan(cycle) : tick_fifo(cycle);
}

[[gnu::flatten]] Cycle Etm4::tick_within_plan(Cycle cycle) {
    if (const auto produced = lookahead_.arrived_before(cycle)) {
        record(*produced);
    }
    const bool nears_critical = lookahead_.reaching(recorded_ + 1).cycle == cycle &&
                                lookahead_.reaching(fifo_.sent() + critical_level()).cycle == cycle;
    if (out.has_request() || nears_critical) [[unlikely]] {
        end_plan(cycle - one_cycle);
        const Cycle next = tick_fifo(cycle);
        planner_->catch_up();
        return next;
    }
    if (has_beat() && out.can_send()) {
        send_beat();
    }
    return next_tick_within_plan(cycle);
}

Cycle Etm4::next_tick_within_plan(Cycle cycle) const {
    if (has_beat()) {
        return out.waiting() ? lookahead_.reaching(fifo_.sent() + critical_level()).cycle : cycle + one_cycle;
    }
    // A beat can leave on the edge after it is complete, but another block of that cycle may make the level critical.
    const etm4::Lookahead::Arrival& arrival =
        lookahead_.reaching(fifo_.sent() + std::min(params_.width / 8, critical_level()));
    const bool may_be_critical =
        arrival.produced >= fifo_.sent() + critical_level() || (&arrival)[1].cycle == arrival.cycle;
    return may_be_critical ? arrival.cycle : arrival.cycle + one_cycle;
}

Cycle Etm4::tick_fifo(Cycle cycle) {
    fifo_.compact();
    const bool has_events = enabled_ && view_.has_events();
    if (has_events) [[unlikely]] {
        view_.collect_events_before(cycle);
        follow_view();
    }
    if (out.take_sync_request()) {
        generator_.request_sync();
    }
    if (out.flush_requested() && !flush_to_) {
        begin_flush(cycle);
    }
    if (has_beat() && out.can_send()) {
        if (trigger_after_ && fifo_.sent() >= *trigger_after_) [[unlikely]] {
            send_trigger();
        } else {
            send_beat();
        }
    }
    if (flush_to_ && fifo_.sent() >= *flush_to_ && !(trigger_after_ && *trigger_after_ <= *flush_to_)) {
        flush_to_.reset();
        out.acknowledge_flush();
    }
    if (overflowed_ && level() == 0) {
        overflowed_ = false;
        generator_.report_overflow();
        if (enabled_) {
            generator_.start();
        }
        record_output();
    }
    if (is_stalling() && level() < stall_level_) {
        end_stall();
    }
    if (has_beat() && !out.waiting()) {
        return cycle + one_cycle;
    }
    return has_events ? view_.next_event_known() : asleep;
}

void Etm4::begin_flush(Cycle cycle) {
    if (enabled_ && !overflowed_) {
        generator_.flush(cycle);
        record_output();
        if (ledger() != nullptr) {
            ledger()->mark_flush(encoder_);
        }
    }
    flush_to_ = recorded_;
}

bool Etm4::has_beat() const {
    // A part of a beat goes out only when something waits for the FIFO to drain.
    return level() >= params_.width / 8 || ((!enabled_ || overflowed_ || flush_to_ || is_stalling()) && level() != 0) ||
           trigger_after_;
}

void Etm4::send_beat() {
    Beat beat{.names = {fifo_.sent(), std::min(level(), params_.width / 8), encoder_}, .id = id_};
    fifo_.pop_into(beat.data, beat.size());
    out.send(beat);
}

void Etm4::send_trigger() {
    trigger_after_.reset();
    out.send({.data = {raw(id_)}, .names = {.size = 1}, .id = trigger_id});
}

void Etm4::end_stall() {
    stall_until_ = clock().cycle();
    if (Clocked* cpu = std::exchange(stalled_cpu_, nullptr)) {
        cpu->wake();
    }
}

void Etm4::note_sync() {
    ++syncs_;
    if (ledger() != nullptr) {
        ledger()->mark_sync(
            encoder_,
            {.offset = fifo_.produced(), .traced = generator_.traced(), .retired = unhidden(), .position = position()});
    }
}

Cycle Etm4::next_timestamp(Cycle cycle) {
    return view_.await_timestamp(cycle + params_.timestamp_spacing);
}

void Etm4::attach(Ledger& ledger) {
    Component::attach(ledger);
    encoder_ = ledger.add_encoder();
}

std::uint64_t Etm4::traced_instructions() const {
    if (lookahead_.active()) {
        // Ending a plan early changes nothing that can be seen.
        const_cast<Etm4*>(this)->conclude_plan();
    }
    return generator_.traced();
}

std::string_view Etm4::state_name() const {
    if (overflowed_) {
        return "overflowed";
    }
    return enabled_ ? "enabled" : "disabled";
}

std::optional<BufferFill> Etm4::fill() const {
    traced_instructions();  // The level is exact only outside a plan.
    return BufferFill{level(), params_.fifo_size};
}

void Etm4::list_counters(std::vector<Counter>& counters) const {
    const std::uint64_t traced = traced_instructions();
    counters.push_back({"bytes", recorded_, "Packet bytes made"});
    counters.push_back({"traced_instructions", traced, "Instructions that those bytes describe"});
    counters.push_back({"dropped_instructions", dropped_, "Instructions lost to overflow"});
    counters.push_back({"overflows", overflows_, "Times that the FIFO overflowed"});
    counters.push_back({"syncs", syncs_, "A-sync packets"});
    counters.push_back(
        {"sync_bytes", generator_.sync_bytes(), "Bytes of those, of Trace Info, and of what they force"});
    counters.push_back({"peak_bytes", peak_level_, "Most bytes waiting in the FIFO and the generator"});
}

void Etm4::list_held(std::vector<ByteRange>& held) const {
    held.push_back({fifo_.sent(), level(), encoder_});
}

}  // namespace tracefab
