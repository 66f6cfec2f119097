// The ETM's data path: from the CPU into the FIFO, and from there into beats.
#include "tracefab/etm4/etm4.hpp"

#include "tracefab/formats/frame.hpp"

namespace tracefab {

template class EncoderShell<Etm4, etm4::Generator>;

Etm4::Etm4(const sc_core::sc_module_name& name, const Etm4Params& params, ClockDomain& clock,
           const etm4::Design& design)
    : EncoderShell(name, clock, params.fifo_size, &generator_, Sway::Fabric),
      params_(checked(this->name(), params)),
      design_(design) {
    generator_.report_waypoints_with({design.source_addresses, params.speculation_depth, params.seed});
    add_registers();
}

bool Etm4::retire(const Block& block, Clocked& cpu) {
    const Cycle cycle = clock().cycle();
    if (holds_back(cpu)) {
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
    filtered_ += !in_view && excludes_level() ? block.count : 0;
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

void Etm4::pass_unknown_code() {
    tick_first();
    if (can_generate(false)) {
        generator_.stop();
        after_generating();
    }
}

void Etm4::note_pacing(bool is_timed) {
    times_.set_timed(is_timed);
    times_.begin_run(clock().cycle(), retired_);
}

bool Etm4::can_generate(bool is_wanted) {
    if (!enabled_ || is_overflowed()) {
        return false;
    }
    if (is_full() && is_wanted) [[unlikely]] {
        begin_overflow();
        dropped_ += generator_.unreported();
        generator_.stop();
        after_generating();
        return false;
    }
    return true;
}

void Etm4::recover(Cycle /*cycle*/) {
    generator_.report_overflow();
    if (enabled_) {
        generator_.start();
    }
    admit_all();
}

Planned Etm4::accept_plan(const Plan& plan, Planner& cpu) {
    if (!may_plan() || !enabled_ || trigger_after_ || pins_.is_busy()) {
        return {};
    }
    Plan plain = plan;
    if (has_view()) {
        const Cycle first_due = plan.cycle_of(plan.blocks().work_of(0));
        view_.keep_plain_blocks(plain, times_.of_block(first_due, retired_, plan.blocks().block(0).count)(0));
    }
    return plain.blocks().empty() ? Planned{} : begin_plan(plain, cpu);
}

void Etm4::begin_edge(Cycle cycle) {
    if (has_events()) [[unlikely]] {
        view_.collect_events_before(cycle);
        view_.hold_inputs(pins_.sample(), cycle);
        follow_view();
    }
    if (pins_.is_busy()) [[unlikely]] {
        pins_.drive();
    }
}

bool Etm4::flush(Cycle cycle) {
    if (may_trace() && !is_overflowed()) {
        // The timestamp that a flush sends ends the atoms in spite of the erratum.
        if (!params_.erratum_852071 || generator_.sends_timestamps()) {
            generator_.flush(cycle);
            admit_all();
            mark_flush();
        }
    }
    return true;
}

bool Etm4::has_beat() const {
    // A part of a beat goes out only when something waits for the FIFO to drain.
    return level() >= least_beat() ||
           ((!enabled_ || is_overflowed() || is_flushing() || is_stalling()) && level() != 0) || trigger_after_;
}

Beat Etm4::pop_beat() {
    if (owes_beat_by(fifo().sent())) [[unlikely]] {
        trigger_after_.reset();
        return {.data = {raw(id_)}, .names = {.size = 1}, .id = trigger_id};
    }
    Beat beat = pop_bytes(least_beat());
    beat.id = id_;
    return beat;
}

void Etm4::note_sync() {
    const std::uint64_t planned = generator_.planned();
    packets().starts.push_back({.offset = fifo().produced(),
                                .traced = traced(),
                                .retired = unhidden() + planned,
                                .position = position() + planned});
}

void Etm4::set_timestamp_source(const TimestampSource& source) {
    timestamps_ = &source;
    has_forecast_ = source.forecast_for(*this);
}

std::uint64_t Etm4::timestamp_on(Cycle cycle) const {
    return is_encoding_ahead() && timestamps_ != nullptr ? timestamps_->timestamp_at(clock().time_of(cycle))
                                                         : timestamp();
}

Cycle Etm4::next_timestamp(Cycle cycle) {
    return view_.await_timestamp(cycle + params_.timestamp_spacing);
}

ProtocolCounts Etm4::protocol_counts() const {
    return {"Packet bytes made", generator_.syncs(), "A-sync packets", generator_.sync_bytes(),
            "Bytes of those, of Trace Info, and of what they force"};
}

}  // namespace tracefab
