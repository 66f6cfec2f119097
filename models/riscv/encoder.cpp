// The encoder's data path: from the hart, through the FIFO, onto its output.
#include "tracefab/riscv/encoder.hpp"

#include <algorithm>
#include <utility>

namespace tracefab {

RvEncoder::RvEncoder(const sc_core::sc_module_name& name, const RvEncoderParams& params, ClockDomain& clock)
    : Component(name, clock), params_(checked(this->name(), params)) {
    generator_->disable({});
    add_registers();
}

void RvEncoder::set_timestamp_source(const TimestampSource& source) {
    timestamps_ = &source;
    has_forecast_ = source.forecast_for(*this);
}

std::uint64_t RvEncoder::timestamp(Cycle cycle) const {
    if (timestamps_ == nullptr) {
        return 0;
    }
    return forecasting_ ? timestamps_->timestamp_at(clock().time_of(cycle)) : timestamps_->timestamp();
}

template <class Event>
void RvEncoder::generate(const Event& event) {
    if (fifo_.is_full() && !may_stall_ && !is_losing()) [[unlikely]] {
        save();
        event();
        if (fifo_.extent().bytes != checkpoint_.extent.bytes) {
            restore();
            generator_->lose();
            ++overflows_;
            stalled_or_overflowed_ = true;
            event();
        }
        return;
    }
    event();
    after_generating();
}

bool RvEncoder::retire(const Block& block, Clocked& cpu) {
    tick_first();
    const Cycle cycle = clock().cycle();
    if (cycle <= stall_until_) {
        if (is_stalling()) {
            stalled_cpu_ = &cpu;
        } else {
            cpu.wake();
        }
        return false;
    }
    generate([&] { generator_->retire(block, cycle); });
    return true;
}

void RvEncoder::trap(const Trap& trap, Address handler) {
    tick_first();
    generate([&] { generator_->trap(trap, handler, clock().cycle()); });
}

void RvEncoder::change_context(const Context& context) {
    tick_first();
    generate([&] { generator_->change_context(context, clock().cycle()); });
}

void RvEncoder::after_generating() {
    admit_before(Cycle::never());
    if (may_stall_ && fifo_.is_full() && !is_stalling()) {
        stall_until_ = Cycle::never();
        stalled_or_overflowed_ = true;
    }
    if (fifo_.level() != 0 && !out.waiting()) {
        wake();
    }
}

void RvEncoder::admit_before(Cycle cycle) {
    const std::uint64_t before = fifo_.arrived();
    const riscv::Output::Message* last = fifo_.admit_before(cycle);
    if (last == nullptr) {
        return;
    }
    peak_level_ = std::max(peak_level_, fifo_.level());
    while (const riscv::Output::Start* start = fifo_.take_start()) {
        if (ledger() != nullptr) {
            ledger()->mark_sync(encoder_, {start->offset, start->traced, start->retired, start->position,
                                           start->overlap, start->is_minor});
        }
    }
    if (ledger() != nullptr) {
        ledger()->produce(encoder_, last->end - before, last->traced);
    }
}

void RvEncoder::note_end_of_trace() {
    if (ledger() != nullptr && !tracing_ && !is_losing()) {
        ledger()->mark_flush(encoder_);
    }
}

void RvEncoder::save() {
    checkpoint_.generator = generators_;
    checkpoint_.extent = fifo_.extent();
}

void RvEncoder::restore() {
    generators_ = checkpoint_.generator;
    fifo_.rewind(checkpoint_.extent);
}

std::size_t RvEncoder::accept_plan(std::span<const PlannedBlock> plan, Planner& cpu) {
    tick_first();
    if (!may_plan_ || is_losing() || flush_to_ || fifo_.level() >= params_.fifo_size / 2) {
        return 0;
    }
    fifo_.compact();
    save();
    forecasting_ = true;
    for (const PlannedBlock& entry : plan) {
        generator_->retire(*entry.block, entry.cycle);
    }
    plan_ = plan;
    planner_ = &cpu;
    forecasting_ = false;
    if (const Cycle next = next_tick(clock().cycle()); next != asleep) {
        wake_at(next);
    }
    return plan.size();
}

void RvEncoder::conclude_plan() {
    tick_first();
    if (!plan_.empty()) {
        end_plan(clock().cycle());
        after_generating();
    }
}

void RvEncoder::end_plan(Cycle last_edge) {
    const std::span<const PlannedBlock> plan = std::exchange(plan_, {});
    const auto unretired = std::partition_point(
        plan.begin(), plan.end(), [last_edge](const PlannedBlock& entry) { return entry.cycle <= last_edge; });
    const std::span<const PlannedBlock> retired(plan.begin(), unretired);
    if (unretired != plan.end()) {
        restore();
        forecasting_ = true;
        for (const PlannedBlock& entry : retired) {
            generator_->retire(*entry.block, entry.cycle);
        }
        forecasting_ = false;
    }
    planner_->end_plan(retired.size());
}

Cycle RvEncoder::begin_silence(Skipper& cpu) {
    const bool in_view = generator_->progress().context.privilege == Privilege::User ? sees_user_ : sees_kernel_;
    // A loss message, and the sync that may go with it, carry the count of instructions.
    if ((tracing_ && in_view) || is_losing() || fifo_.is_full() || stall_until_ > clock().cycle()) {
        return {};
    }
    skipper_ = &cpu;
    return Cycle::never();
}

void RvEncoder::skip(std::uint64_t instructions) {
    skipper_ = nullptr;
    // Of a block that it does not trace, the generator takes only the count.
    for (Block unseen; instructions != 0; instructions -= unseen.count) {
        unseen.count = static_cast<std::uint32_t>(std::min<std::uint64_t>(instructions, UINT32_MAX));
        generator_->retire(unseen, clock().cycle());
    }
}

[[gnu::flatten]] Cycle RvEncoder::tick(Cycle cycle) {
    if (plan_.empty()) {
        tick_fifo(cycle);
        return next_tick(cycle);
    }
    admit_before(cycle);
    // Once the FIFO is full, what a block does depends on how fast it drains.
    if (out.has_request() || fifo_.filling_cycle() <= cycle) [[unlikely]] {
        end_plan(cycle - one_cycle);
        tick_fifo(cycle);
        planner_->catch_up();
    } else {
        send_beat();
    }
    return next_tick(cycle);
}

Cycle RvEncoder::next_tick(Cycle cycle) {
    if (fifo_.level() != 0) {
        return out.waiting() ? fifo_.filling_cycle() : cycle + one_cycle;
    }
    const Cycle arrival = fifo_.next_arrival();
    return arrival == Cycle::never() ? asleep : std::min(arrival + one_cycle, fifo_.filling_cycle());
}

void RvEncoder::tick_fifo(Cycle cycle) {
    fifo_.compact();
    if (out.has_request()) {
        answer_requests(cycle);
    }
    send_beat();
    if (flush_to_ && fifo_.sent() >= *flush_to_) {
        flush_to_.reset();
        out.acknowledge_flush();
    }
    if (is_losing() && fifo_.level() == 0) {
        generator_->report_loss(cycle);
        admit_before(Cycle::never());
        note_end_of_trace();
        answer_requests(cycle);
    }
    if (is_stalling() && !fifo_.is_full()) {
        end_stall();
    }
}

void RvEncoder::answer_requests(Cycle cycle) {
    if (out.take_sync_request()) {
        generator_->request_sync();
    }
    // After an overflow, a flush waits for the loss message too.
    if (out.flush_requested() && !flush_to_ && !is_losing()) {
        generator_->flush(cycle);
        after_generating();
        flush_to_ = fifo_.arrived();
    }
}

void RvEncoder::send_beat() {
    if (fifo_.level() != 0 && out.can_send()) {
        out.send(fifo_.pop(params_.width / 8, encoder_));
    }
}

void RvEncoder::end_stall() {
    stall_until_ = clock().cycle();
    if (Clocked* cpu = std::exchange(stalled_cpu_, nullptr)) {
        cpu->wake();
    }
}

void RvEncoder::attach(Ledger& ledger) {
    Component::attach(ledger);
    encoder_ = ledger.add_encoder();
}

const riscv::Generator::Progress& RvEncoder::progress() const {
    if (!plan_.empty()) {
        // Ending a plan early changes nothing that can be seen.
        const_cast<RvEncoder*>(this)->conclude_plan();
    }
    return generator_->progress();
}

std::string_view RvEncoder::state_name() const {
    if (progress().lost) {
        return "overflowed";
    }
    return tracing_ ? "enabled" : "disabled";
}

std::optional<BufferFill> RvEncoder::fill() const {
    progress();  // The level is exact only outside a plan.
    return BufferFill{fifo_.level(), params_.fifo_size};
}

void RvEncoder::list_counters(std::vector<Counter>& counters) const {
    const riscv::Generator::Progress& made = progress();
    counters.push_back({"bytes", fifo_.arrived(), "Message bytes made"});
    counters.push_back({"traced_instructions", made.traced, "Instructions that those bytes describe"});
    counters.push_back({"dropped_instructions", made.dropped, "Instructions lost to overflow"});
    counters.push_back({"overflows", overflows_, "Times that the FIFO overflowed"});
    counters.push_back({"syncs", made.syncs, "Synchronising messages"});
    counters.push_back({"sync_bytes", made.sync_bytes, "Bytes of those, and of the messages that come with them"});
    counters.push_back({"peak_bytes", peak_level_, "Most bytes waiting in the FIFO and the generator"});
}

void RvEncoder::list_held(std::vector<ByteRange>& held) const {
    held.push_back({fifo_.sent(), fifo_.level(), encoder_});
}

}  // namespace tracefab
