// The encoder's data path: from the hart into the FIFO.
#include "tracefab/riscv/encoder.hpp"

#include <algorithm>

namespace tracefab {

template class EncoderShell<RvEncoder, AnyRvGenerator>;

RvEncoder::RvEncoder(const sc_core::sc_module_name& name, const RvEncoderParams& params, ClockDomain& clock)
    : EncoderShell(name, clock, params.fifo_size, &generators_, Sway::Fabric), params_(checked(this->name(), params)) {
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
    return is_encoding_ahead() ? timestamps_->timestamp_at(clock().time_of(cycle)) : timestamps_->timestamp();
}

template <class Event>
void RvEncoder::generate(const Event& event) {
    if (!is_full() || uses_stalls() || is_overflowed()) [[likely]] {
        event();
        after_generating();
    } else if (!generate_if_silent(event)) {
        begin_overflow();
        generator_->lose();
        event();
    }
}

bool RvEncoder::retire(const Block& block, Clocked& cpu) {
    if (holds_back(cpu)) {
        return false;
    }
    generate([&] { generator_->retire(block, clock().cycle()); });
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

void RvEncoder::pass_unknown_code() {
    tick_first();
    generate([&] { generator_->flush(clock().cycle()); });
}

void RvEncoder::recover(Cycle cycle) {
    generator_->report_loss(cycle);
    admit_all();
    note_end_of_trace();
}

void RvEncoder::note_end_of_trace() {
    if (!tracing_ && !is_overflowed()) {
        mark_flush();
    }
}

bool RvEncoder::flush(Cycle cycle) {
    // After an overflow, a flush waits for the loss message too.
    if (is_overflowed()) {
        return false;
    }
    generator_->flush(cycle);
    after_generating();
    return true;
}

Planned RvEncoder::accept_plan(const Plan& plan, Planner& cpu) {
    return may_plan() && knows_times_ahead_ ? begin_plan(plan, cpu) : Planned{};
}

Planned RvEncoder::encode_ahead(const Plan& plan, Arrivals& arrivals) {
    const auto encode_with = [&](auto& generator) __attribute__((flatten)) {
        return encode_each(plan, arrivals, [&](const Block& block, Cycle cycle) { generator.retire(block, cycle); });
    };
    return std::visit(encode_with, generators_);
}

Cycle RvEncoder::begin_silence(Skipper& cpu) {
    const bool in_view = generator_->progress().context.privilege == Privilege::User ? sees_user_ : sees_kernel_;
    return (tracing_ && in_view) || is_full() || !may_fall_silent(cpu) ? Cycle{} : Cycle::never();
}

void RvEncoder::skip(std::uint64_t instructions) {
    // Of a block that it does not trace, the generator takes only the count.
    for (Block unseen; instructions != 0; instructions -= unseen.count) {
        unseen.count = static_cast<std::uint32_t>(std::min<std::uint64_t>(instructions, UINT32_MAX));
        generator_->retire(unseen, clock().cycle());
    }
}

std::uint64_t RvEncoder::position() const {
    leave_plan();
    return generator_->progress().position();
}

ProtocolCounts RvEncoder::protocol_counts() const {
    const riscv::Generator::Progress& made = generator_->progress();
    return {"Message bytes made", made.syncs, "Synchronising messages", made.sync_bytes,
            "Bytes of those, and of the messages that come with them"};
}

}  // namespace tracefab
