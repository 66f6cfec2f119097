#include "tracefab/etm4/view.hpp"

#include <algorithm>

namespace tracefab::etm4 {

View::View(const RegisterFile& registers, const Context& context, Cycle start, KernelLevel kernel,
           std::uint32_t wired_events)
    : comparators_(registers, kernel),
      resources_(registers, start),
      window_(registers, event.get(registers[victlr])),
      timestamp_(registers, registers[tsctlr]),
      includes_(range_matches.of(included_ranges.get(registers[viiectlr]))),
      excludes_(range_matches.of(excluded_ranges.get(registers[viiectlr]))),
      starts_(address_matches.of(start_comparators.get(registers[vissctlr]))),
      stops_(address_matches.of(stop_comparators.get(registers[vissctlr]))),
      broadcast_ranges_(range_matches.of(broadcast_ranges.get(registers[bbctlr]))),
      broadcasts_inside_(broadcast_includes.is_set(registers[bbctlr])),
      is_started_(view_started.is_set(registers[victlr])) {
    Signals inputs = resources_.inputs() | window_.inputs() | timestamp_.inputs();
    const std::uint32_t control = registers[eventctl1r];
    std::uint32_t in_use = events_traced.get(control) | event_triggers_atb.get(control);
    for (unsigned number = 0; number < events_.size(); ++number) {
        const Event selected{registers, event[number].get(registers[eventctl0r])};
        in_use |= wired_events & Field{number}.when(!selected.is_never_true());
        if (Field{number}.is_set(in_use)) {
            events_[number] = selected;
            inputs |= events_[number].inputs();
        }
    }
    has_events_ = in_use != 0 || external_inputs.is_set(inputs);
    pulsed_ = inputs & mask_of(address_matches, range_matches);
    held_ = inputs & mask_of(context_id_matches, vmid_matches, external_inputs);
    is_plain_ = (includes_ | excludes_ | starts_ | stops_ | pulsed_ | held_ | broadcast_ranges_) == 0 &&
                !broadcasts_inside_ && !has_events_ && is_started_ && window_.inputs() == 0 && window_.holds(0);
    enter(context, start);
    forecast_again();
}

void View::enter(const Context& context, Cycle cycle) {
    comparators_.enter(context);
    hold(mask_of(context_id_matches, vmid_matches), comparators_.context_matches(), cycle);
}

void View::hold(Signals group, Signals levels, Cycle cycle) {
    levels = (resources_.held() & ~group) | (levels & held_);
    if (levels != resources_.held()) {
        run_to(cycle);
        resources_.hold(levels);
        forecast_again();
    }
}

bool View::is_uniform(const Block& block, Signals& matches) const {
    const Signals effects = starts_ | stops_ | pulsed_;
    const Address last = block.address_of(block.count - 1);
    matches = comparators_.match_any(includes_ | excludes_ | effects, block.start, last);
    return (matches & effects) == 0 && comparators_.match_all(matches, block.start, last) == matches;
}

std::uint32_t View::first_shown(const Block& block, const RetireTimes::OfBlock& times) {
    if (Signals matches = 0; is_uniform(block, matches)) {
        return is_started_ && is_included(matches) ? first_in_window(block, times) : block.count;
    }
    std::uint32_t first = 0;
    for (std::uint32_t index = 0; index < block.count; ++index) {
        first = shows(block.address_of(index), std::max(times(index), resources_.now())) ? first : index + 1;
    }
    collect_events_before(times.end);
    return first;
}

std::uint32_t View::first_in_window(const Block& block, const RetireTimes::OfBlock& times) {
    // The resources have run on past the block's start, if an event fired while it was under way.
    const Cycle earliest = resources_.now();
    while (closes_ <= times.end) {
        find_window(greatest_of(closes_, times(0), earliest));
    }
    if (opens_ == earliest || opens_ <= times(0)) {
        return 0;
    }
    std::uint32_t first = opens_ > times.end ? block.count : 0;
    for (std::uint32_t last = block.count - 1; first < last;) {
        const std::uint32_t middle = first + (last - first) / 2;
        if (times(middle) < opens_) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return first;
}

bool View::shows(Address address, Cycle cycle) {
    const Signals matches = comparators_.match(includes_ | excludes_ | starts_ | stops_ | pulsed_, address);
    if ((matches & pulsed_) != 0) {
        run_to(cycle);
        resources_.pulse(matches & pulsed_);
        forecast_again();
    }
    if (closes_ <= cycle) {
        find_window(cycle);
    }
    // The instructions at a start and at a stop are both in view.
    const bool is_started = is_started_ || (matches & starts_) != 0;
    is_started_ = is_started && (matches & stops_) == 0;
    return is_started && is_included(matches) && opens_ <= cycle;
}

bool View::broadcasts(const Block& block) const {
    return (comparators_.match(broadcast_ranges_, block.address_of(block.count - 1)) != 0) == broadcasts_inside_;
}

void View::keep_plain_blocks(Plan& plan, Cycle first_instruction) const {
    if (has_events_ || broadcast_ranges_ != 0 || !is_started_ || opens_ > first_instruction ||
        closes_ <= plan.start()) {
        plan.keep(0);
        return;
    }
    plan.end_by(closes_ - one_cycle);
    if ((includes_ | excludes_ | starts_ | stops_ | pulsed_) != 0) {
        const auto is_plain = [this](const Block& block, std::uint64_t /*after*/) {
            Signals matches = 0;
            return is_uniform(block, matches) && is_included(matches);
        };
        plan.keep(plan.walk(is_plain).blocks);
    }
}

Cycle View::await_timestamp(Cycle from) {
    timestamp_from_ = from;
    timestamp_at_ = resources_.next_true({&timestamp_, 1}, from);
    return timestamp_at_;
}

void View::collect_events_before(Cycle cycle) {
    while (event_at_ < cycle) {
        resources_.run_to(event_at_);
        const Signals active = resources_.signals();
        std::uint32_t& fired = fired_.emplace_back();
        for (unsigned number = 0; number < events_.size(); ++number) {
            fired |= Field{number}.when(events_[number].holds(active));
        }
        resources_.run_to(event_at_ + one_cycle);
        event_at_ = resources_.next_true(events_, resources_.now());
    }
}

Resources::State View::state_at(Cycle cycle) const {
    Resources future = resources_;
    future.run_to(cycle);
    return future.state();
}

void View::run_to(Cycle cycle) {
    collect_events_before(cycle);
    resources_.run_to(cycle);
}

void View::find_window(Cycle from) {
    run_to(from);
    opens_ = resources_.next_true({&window_, 1}, from);
    closes_ = resources_.next_false({&window_, 1}, opens_);
}

void View::forecast_again() {
    opens_ = closes_ = {};
    event_at_ = resources_.next_true(events_, resources_.now());
    if (timestamp_at_ >= resources_.now()) {
        await_timestamp(timestamp_from_);
    }
}

}  // namespace tracefab::etm4
