// Harvests that leave the paths up: the polling worker, and AUX pause and resume.
#include <set>
#include <utility>

#include "os/interrupts_off.hpp"
#include "os/perf/perf_session.hpp"

namespace tracefab::os {

void PerfSession::poll_after(Time last, Time period) {
    machine_.timers.at(last + period, [this, last, period] {
        if (files_) {
            wake_workers();
            poll_after(last + period, period);
        }
    });
}

void PerfSession::wake_workers() {
    for (const Path& path : plan_.paths) {
        const Slot& slot = slots_[raw(path.cpu())];
        if (slot.coverage != Coverage::Traced || !sinks_being_polled_.insert(path.sink).second) {
            continue;
        }
        machine_.processor(path.cpu()).post([this, &slot](Processor& cpu) {
            if (slot.coverage == Coverage::Traced) {
                machine_.records.costs.polls.add(machine_.driver.worker_time);
                cpu.delay(machine_.driver.worker_time);
                const InterruptsOff off(cpu, machine_.records, "poll");
                drain(cpu, Sink::IfShared::Drain);
            }
            sinks_being_polled_.erase(slot.path->sink);
        });
    }
}

void PerfSession::set_paused(Processor& cpu, bool pause) {
    const Path& path = *slots_[raw(cpu.id())].path;
    bool& is_paused = ring_for(cpu.id()).is_paused;
    if (is_paused == pause) {
        return;
    }
    const InterruptsOff off(cpu, machine_.records, pause ? "event pause" : "event resume");
    if (pause) {
        is_paused = true;
        devices_.source(path).disable(cpu);
        drain(cpu, Sink::IfShared::Leave);
    } else {
        is_paused = !enable_source(cpu);
    }
}

void PerfSession::drain(Processor& cpu, Sink::IfShared if_shared) {
    Slot& slot = slots_[raw(cpu.id())];
    bool goes_on = true;
    devices_.sink(*slot.path).drain(cpu, slot.space, if_shared, [&](const Harvest& harvest) {
        close_handle(cpu, harvest);
        // Even for an event that is about to be disabled, since its stop harvests again.
        const bool has_room = open_handle(cpu);
        goes_on = has_room && !ring_for(cpu.id()).disabled_for.contains(event_owner(slot));
        return has_room;
    });
    if (!goes_on) {
        disable(cpu, Coverage::Disabled);
    }
}

}  // namespace tracefab::os
