#pragma once

#include <map>
#include <systemc>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Lets CPUs whose waits end at the same instant go on one at a time, by number, once everything else has acted.
/// SystemC's own order of processes then never shows.
class Turnstile : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Turnstile;

    explicit Turnstile(const sc_core::sc_module_name& name) : sc_module(name) {
        SC_METHOD(admit_next);
        sensitive << arrived_;
        dont_initialize();
    }

    /// Call it from the CPU's thread, with an event of that thread's own.
    void pass(CpuId cpu, sc_core::sc_event& turn) {
        if (waiting_.empty() && !sc_core::sc_pending_activity_at_current_time()) {
            return;
        }
        waiting_.emplace(cpu, &turn);
        arrived_.notify(sc_core::SC_ZERO_TIME);
        sc_core::wait(turn);
    }

private:
    void admit_next() {
        if (!sc_core::sc_pending_activity_at_current_time()) {
            waiting_.extract(waiting_.begin()).mapped()->notify();
        }
        if (!waiting_.empty()) {
            arrived_.notify(sc_core::SC_ZERO_TIME);
        }
    }

    std::map<CpuId, sc_core::sc_event*> waiting_;
    sc_core::sc_event arrived_;
};

}  // namespace tracefab
