#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tracefab/base/bus/atb.hpp"

namespace tracefab {

/// The inputs of a funnel, called in0, in1 and so on.
class InputSet {
public:
    /// Whose beat can be taken next.
    struct Turn {
        Cycle edge = Cycle::never();  ///< Never if there is none for now.
        PortSet valid = 0;            ///< The inputs that have a beat on that edge.
        Cycle alone_until;            ///< If there is one, no other has a beat up to this edge.
    };

    /// Call it in the owner's constructor.
    void add(unsigned count, Clocked& owner);

    unsigned size() const { return static_cast<unsigned>(ports_.size()); }
    AtbInput& operator[](unsigned number) const { return *ports_[number]; }
    AtbInput& at(unsigned number) const { return *ports_.at(number); }
    /// Those with a beat, perhaps one that cannot yet be taken.
    PortSet holding() const { return marks_.holding; }

    /// Call it first in a step or an advance. Returns the inputs that may have a beat for it.
    PortSet begin(bool is_ahead) const {
        if (is_ahead) {
            for_each_port(marks_.live, [this](unsigned number) { ports_[number]->note_time(); });
        }
        return is_ahead ? marks_.live : marks_.holding;
    }
    /// The next edge from `first` on which one of `open` has a beat and `out` can send it. It has senders run ahead for
    /// as long as that is in doubt, and passes the output's promise on to one that has the funnel to itself.
    /// The other inputs may have a beat from `shared_from` on.
    Turn next_turn(PortSet open, AtbOutput& out, Cycle first, Cycle last, Cycle shared_from = Cycle::never()) const {
        while (true) {
            Soonest soonest = soonest_of(open);
            soonest.rival = std::min(soonest.rival, shared_from);
            if (soonest.due > last) {
                return {};
            }
            if (AtbInput& port = *ports_[soonest.number]; port.empty()) {
                if (!port.pull(out.promise_from(soonest.due).ending_by(soonest.rival - one_cycle))) {
                    return {};
                }
                continue;
            }
            const Cycle edge = out.begin(last).chance(std::max(first, soonest.due));
            if (edge < soonest.rival) {
                return {edge, port_bit(soonest.number), std::min(last, soonest.rival - one_cycle)};
            }
            return edge == Cycle::never() ? Turn{} : contest(open, edge);
        }
    }
    /// The same for an input that wins against all if it has a beat with this ID ready as soon as `out` is free.
    /// No input is valid if it has none.
    Turn turn_of(PortSet holder, TraceId id, AtbOutput& out, Cycle first, Cycle last) const {
        AtbInput& port = *ports_[lowest_port(holder)];
        const Cycle free = std::max(first, out.free_from());
        if (port.empty() && port.next_due() <= free && free <= last) {
            port.pull({});
        }
        if (port.due() > free || port.next_id() != id) {
            return {};
        }
        const Cycle edge = out.begin(last).chance(free);
        return {edge, holder, edge};
    }
    /// No beat of these can be taken before this edge.
    Cycle next_due(PortSet open) const { return soonest_of(open & marks_.live).due; }
    /// Of the beats that these hold.
    Cycle due(PortSet open) const { return soonest_of(open & marks_.holding).due; }

private:
    struct Soonest {
        unsigned number = 0;
        Cycle due = Cycle::never();
        Cycle rival = Cycle::never();
    };

    Soonest soonest_of(PortSet open) const {
        // Which input comes next cannot be predicted, so this is written to need no branch.
        std::uint64_t due = Cycle::never().count();
        std::uint64_t rival = due;
        unsigned soonest = 0;
        for_each_port(open, [&](unsigned number) {
            const std::uint64_t own = ports_[number]->next_due().count();
            const std::uint64_t later = own > due ? own : due;
            rival = later < rival ? later : rival;
            soonest = own < due ? number : soonest;
            due = own < due ? own : due;
        });
        return {soonest, Cycle{due}, Cycle{rival}};
    }
    Turn contest(PortSet open, Cycle edge) const;

    std::vector<std::unique_ptr<AtbInput>> ports_;
    InputMarks marks_;
};

}  // namespace tracefab
