#include "tracefab/base/batched.hpp"

#include <utility>

#include "tracefab/base/bus/atb.hpp"

namespace tracefab {

void Batched::rouse() const {
    for (AtbOutput* output : outputs_) {
        output->rouse();
    }
}

void Batched::run_ahead() {
    if (is_running_ahead_ || is_off()) {
        return;
    }
    tick_first();
    if (const Cycle last = clock().calm_edge(); is_ahead(last)) {
        const Cycle asked = std::exchange(asked_, {});
        is_running_ahead_ = true;
        const Cycle next = wanted_ = advance(next_cycle(), last);
        is_running_ahead_ = false;
        asked_ = asked;
        wake_by(next);
    }
}

void Batched::renew_promise() {
    if (draws_batches() && main_output() == nullptr) {
        run_ahead();
    }
}

Batched* Batched::last_drawer() {
    Batched* drawer = nullptr;
    for (Batched* part = this; part != nullptr;) {
        drawer = part->draws_batches() ? part : drawer;
        const AtbOutput* output = part->main_output();
        part = output != nullptr ? output->batched_receiver() : nullptr;
    }
    return drawer;
}

Cycle Batched::tick(Cycle cycle) {
    const bool is_calm = clock().calm_edge() > cycle;
    asked_ = {};
    // A neighbour's batch may have done all that this tick was asked for.
    if (!is_calm || wanted_ <= cycle) {
        rouse();
        wanted_ = step(cycle);
    }
    const bool may_lead = is_calm && !scheduler_.is_in_batch_ && wanted_ <= clock().calm_edge();
    // A batch is longest if the last receiver draws it along, with its promise.
    if (Batched* drawer = may_lead ? last_drawer() : nullptr) {
        scheduler_.is_in_batch_ = true;
        drawer->run_ahead();
        if (drawer != this && wanted_ <= clock().calm_edge()) {
            run_ahead();
        }
        scheduler_.is_in_batch_ = false;
    }
    return asked_ = wanted_;
}

}  // namespace tracefab
