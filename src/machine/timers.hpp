#pragma once

#include <functional>
#include <map>

#include "tracefab/base/time/scheduler.hpp"

namespace tracefab {

/// Actions for later. They cannot wait, and run in the order in which they were set.
class Timers : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Timers;

    Timers(const sc_core::sc_module_name& name, const Scheduler& scheduler) : sc_module(name), scheduler_(scheduler) {
        SC_METHOD(expire);
        sensitive << alarm_ << distant_alarm_;
        dont_initialize();
    }

    void at(Time time, std::function<void()> action) {
        actions_.emplace(time, std::move(action));
        arm();
    }

    /// The same, but it is dropped if `epoch` has changed by then.
    void at(Time time, const std::uint64_t& epoch, std::function<void()> action) {
        at(time, [&epoch, when_set = epoch, action = std::move(action)] {
            if (epoch == when_set) {
                action();
            }
        });
    }

private:
    void expire() {
        // Timers can keep a run going while all the hardware sleeps, and whoever looks on must still get a turn.
        if (scheduler_.on_activation) {
            scheduler_.on_activation();
        }
        while (!actions_.empty() && actions_.begin()->first <= scheduler_.kernel_time()) {
            actions_.extract(actions_.begin()).mapped()();
        }
        arm();
    }
    void arm() {
        if (!actions_.empty()) {
            const Time first = actions_.begin()->first;
            const Time delay = first - std::min(first, scheduler_.kernel_time());
            (delay > milliseconds(1) ? distant_alarm_ : alarm_).notify(scheduler_.to_kernel(delay));
        }
    }

    const Scheduler& scheduler_;
    std::multimap<Time, std::function<void()>> actions_;
    sc_core::sc_event alarm_;
    /// SystemC keeps a notification that was overridden until its time, so those of a distant action would pile up.
    sc_core::sc_event distant_alarm_;
};

}  // namespace tracefab
