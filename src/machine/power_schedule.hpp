#pragma once

#include <functional>

#include "machine/timers.hpp"
#include "platform/platform.hpp"

namespace tracefab {

/// Performs a run's schedule of switches. Each acts just after its time, so an edge at that time still ticks.
class PowerSchedule : public sc_core::sc_module {
public:
    PowerSchedule(const sc_core::sc_module_name& name, const Platform& platform, Timers& timers)
        : sc_module(name),
          perform([&platform](const PowerSwitch& change) { platform.power().perform(change); }),
          platform_(platform),
          timers_(timers) {}

    /// Software that takes part in a switch, as a kernel does in hotplug, puts itself here.
    std::function<void(const PowerSwitch&)> perform;

private:
    void start_of_simulation() override {
        for (const auto& entry : platform_.description().schedule) {
            timers_.at(entry.first + Time{1}, [this, &entry] { perform(entry.second); });
        }
    }

    const Platform& platform_;
    Timers& timers_;
};

}  // namespace tracefab
