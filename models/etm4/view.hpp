#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tracefab/base/tracer.hpp"
#include "tracefab/etm4/comparators.hpp"
#include "tracefab/etm4/resources.hpp"
#include "tracefab/etm4/retire_times.hpp"

namespace tracefab::etm4 {

/// What the comparators and resources of an enabled ETM decide: which instructions are in view, apart from their
/// exception level; where branches are broadcast; and when events and timestamps are due.
class View {
public:
    View() = default;
    /// `wired_events` has a bit for each event that drives a pin.
    View(const RegisterFile& registers, const Context& context, Cycle start, KernelLevel kernel = KernelLevel::El1,
         std::uint32_t wired_events = 0);

    /// Whether it shows everything and fires no event, so that it need not see blocks or contexts.
    bool is_plain() const { return is_plain_; }
    /// Or external inputs, which no less may act on any edge.
    bool has_events() const { return has_events_; }
    /// Whether an instruction of the present context could change its state.
    bool watches_addresses() const { return (comparators_.armed() & (starts_ | stops_ | pulsed_)) != 0; }

    void enter(const Context& context, Cycle cycle);
    /// These external inputs are active from that cycle on.
    void hold_inputs(Signals levels, Cycle cycle) { hold(external_inputs.mask(), levels, cycle); }
    /// Takes a block, and returns the index from which all its instructions are in view: its count if the last is not.
    std::uint32_t first_shown(const Block& block, const RetireTimes::OfBlock& times);
    bool broadcasts(const Block& block) const;
    /// Keeps the blocks at the start of the plan that are wholly in view and would change nothing.
    void keep_plain_blocks(Plan& plan, Cycle first_instruction) const;
    /// Unless it watches addresses, nothing is in view before this cycle.
    Cycle closed_until() const { return is_started_ ? opens_ : Cycle::never(); }

    /// The first cycle from `from` on that requests a timestamp. Blocks and contexts may move it.
    Cycle await_timestamp(Cycle from);
    Cycle timestamp_at() const { return timestamp_at_; }

    /// An event is known once its cycle is over.
    Cycle next_event_known() const { return event_at_ == Cycle::never() ? event_at_ : event_at_ + one_cycle; }
    void collect_events_before(Cycle cycle);
    /// For each cycle that had any, a bit for each event of TRCEVENTCTL0R.
    std::vector<std::uint32_t> take_events() { return std::exchange(fired_, {}); }

    Resources::State state_at(Cycle cycle) const;
    bool is_started() const { return is_started_; }

private:
    bool is_included(Signals matches) const {
        return (includes_ == 0 || (matches & includes_) != 0) && (matches & excludes_) == 0;
    }
    /// Whether its instructions all match the same ranges, and nothing that has an effect. Then `matches` has those.
    bool is_uniform(const Block& block, Signals& matches) const;
    std::uint32_t first_in_window(const Block& block, const RetireTimes::OfBlock& times);
    bool shows(Address address, Cycle cycle);
    void hold(Signals group, Signals levels, Cycle cycle);
    void run_to(Cycle cycle);
    void find_window(Cycle from);
    void forecast_again();

    Comparators comparators_;
    Resources resources_;
    Event window_;
    Event timestamp_;
    std::array<Event, events_traced.width> events_{};  ///< Those that have no effect are never true.

    Signals includes_ = 0;
    Signals excludes_ = 0;
    Signals starts_ = 0;
    Signals stops_ = 0;
    Signals pulsed_ = 0;  ///< The address comparators and ranges that resources or events depend on.
    Signals held_ = 0;    ///< The same for the context's, and for the external inputs.
    Signals broadcast_ranges_ = 0;
    bool broadcasts_inside_ = false;
    bool has_events_ = false;
    bool is_plain_ = true;

    bool is_started_ = true;
    /// The present or the next stretch in which window_ is true. It is stale from `closes_` on.
    Cycle opens_;
    Cycle closes_;
    Cycle timestamp_from_ = Cycle::never();
    Cycle timestamp_at_ = Cycle::never();
    Cycle event_at_ = Cycle::never();
    std::vector<std::uint32_t> fired_;
};

}  // namespace tracefab::etm4
