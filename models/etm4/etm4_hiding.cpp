// What the ETM does with the verdicts of its resource logic, and the silences in which it needs no blocks.
#include "tracefab/etm4/etm4.hpp"

namespace tracefab {

void Etm4::take_through_view(const Block& block, Cycle cycle) {
    if (!generator_.in_view() && !view_.watches_addresses()) {
        take(block, cycle);
        return;
    }
    const std::uint32_t first = view_.first_shown(block, times_.of_block(cycle, retired_, block.count));
    follow_view();
    generator_.broadcast_branches(broadcasts_ && view_.broadcasts(block));
    if (first == 0 || !generator_.in_view()) {
        take(block, cycle);
        return;
    }
    hide(first);
    if (first != block.count) {
        Block shown = block;
        shown.split_front(first);
        take(shown, cycle);
    }
}

void Etm4::hide(std::uint64_t instructions) {
    // No packet can tell of instructions that lead to no waypoint in view, so those are hidden too.
    const std::uint64_t unreported = generator_.unreported();
    if (!generator_.is_at_rest()) {
        generator_.pause();
        after_generating();
    }
    hidden_->add(unhidden() - unreported, unreported + instructions);
    retired_ += instructions;
}

bool Etm4::excludes_level() const {
    if (lapses().is_open()) {
        return !(generator_.context().privilege == Privilege::User ? lapsed_levels_.user : lapsed_levels_.kernel);
    }
    return may_trace();
}

void Etm4::allow(const etm4::Generator::Allowance& allowance) {
    conclude_plan();
    end_silence();
    const bool was_tracing = may_trace();
    const std::uint64_t reached = position() - generator_.unreported();
    generator_.allow(allowance);
    if (!generator_.in_view() && !generator_.is_at_rest()) {
        generator_.pause();
        after_generating();
    }
    if (was_tracing && !may_trace()) {
        prohibited_at_ = reached;
        mark_flush();
    }
    // The ledger can place instructions only from a sync on, so one follows any that no packet tells of.
    if (may_trace() && position() - generator_.unreported() != (was_tracing ? reached : prohibited_at_)) {
        generator_.request_sync();
    }
}

void Etm4::follow_context() {
    if (has_view()) {
        tick_first();
        view_.enter(generator_.context(), clock().cycle());
        follow_view();
    }
}

void Etm4::follow_view() {
    generator_.expect_timestamp(view_.timestamp_at());
    if (!view_.has_events()) {
        return;
    }
    for (const std::uint32_t fired : view_.take_events()) {
        pins_.note_events(fired);
        const std::uint32_t traced = fired & etm4::events_traced.get(event_control_);
        if (traced != 0 && can_generate(true)) {
            generator_.report_events(traced);
            admit_all();
        }
        // Triggers that come while one waits are merged with it.
        if ((fired & etm4::event_triggers_atb.get(event_control_)) != 0 && !trigger_after_) {
            generator_.send_atoms();
            admit_all();
            trigger_after_ = fifo().admitted();
        }
        after_generating();
    }
    if (next_own_edge() != asleep) {
        rouse();
        wake_by(next_own_edge());
    }
}

Cycle Etm4::begin_silence(Skipper& cpu) {
    if (!generator_.is_at_rest() || !may_fall_silent(cpu)) {
        return {};
    }
    if (!enabled_) {
        return Cycle::never();
    }
    // An event may write a sync, which notes the count.
    if (view_.has_events() || view_.watches_addresses()) {
        return {};
    }
    return generator_.in_view() ? view_.closed_until() : Cycle::never();
}

void Etm4::skip(std::uint64_t instructions) {
    if (enabled_ && generator_.in_view() && instructions != 0) {
        hide(instructions);
    } else {
        retired_ += instructions;
        filtered_ += excludes_level() ? instructions : 0;
    }
}

}  // namespace tracefab
