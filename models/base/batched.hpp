#pragma once

#include <vector>

#include "tracefab/base/component.hpp"

namespace tracefab {

class AtbOutput;

/// A component that moves trace in batches: while the model is calm, it runs ahead of the scheduler for as far as it
/// knows what its neighbours do. Write each movement once, for a range of edges; a tick gives it a range of one.
class Batched : public Component {
public:
    Batched(const sc_core::sc_module_name& name, ClockDomain& clock, Sway sway = Sway::Fabric)
        : Component(name, clock, sway) {
        never_if_all_wakes_count_ = {};
    }

    /// For a neighbour that needs to know what comes next.
    void run_ahead();
    /// For a sender that another of its receivers is pulling. Only the end of a path answers, by pulling too.
    void renew_promise();
    /// Takes back what its outputs have said about having nothing more to send.
    void rouse() const;

protected:
    /// Whether an edge is later than the present one.
    bool is_ahead(Cycle edge) const { return edge > clock().cycle(); }
    /// The first loss to each cause waits for its own edge, since it sends a message with the time.
    bool may_lose_on(Cycle edge, Loss cause) const { return has_lost_to(cause) || !is_ahead(edge); }

    /// Does all the work of the present edge, unless it has been done ahead, and returns the next edge that has any.
    virtual Cycle step(Cycle cycle) = 0;
    /// Moves what it can on these later edges, on which no request comes and no software acts. Returns the same.
    /// A receiver that leaves this out still takes whole batches, but works through them in ticks.
    virtual Cycle advance(Cycle /*first*/, Cycle /*last*/) { return wanted_; }
    /// Whether advance() makes promises of its own. No batch begins on a path where none does.
    virtual bool draws_batches() const { return false; }
    /// The output that trace mostly goes on through, if any.
    virtual const AtbOutput* main_output() const { return outputs_.empty() ? nullptr : outputs_.front(); }

private:
    friend class AtbOutput;

    Cycle tick(Cycle cycle) final;
    /// The last on its path that draws batches, if any.
    Batched* last_drawer();

    std::vector<AtbOutput*> outputs_;
    bool is_running_ahead_ = false;
};

}  // namespace tracefab
