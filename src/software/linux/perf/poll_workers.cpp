// Harvests that leave the paths up: the polling worker, and AUX pause and resume.
#include <utility>

#include "machine/interrupts_off.hpp"
#include "software/linux/perf/session.hpp"

namespace tracefab::os {

void PerfSession::set_poll_timer(Time now) {
    if (!plan_.drain.poll_period || std::exchange(has_poll_timer_, true)) {
        return;
    }
    const Time period = *plan_.drain.poll_period;
    const Time next = began_ + Time{round_down((now - began_).count(), period.count())} + period;
    machine_.timers.at(next, [this, next] {
        has_poll_timer_ = false;
        wake_workers(next);
    });
}

void PerfSession::wake_workers(Time now) {
    for (const Path& path : plan_.paths) {
        if (slots_[raw(path.cpu())].coverage != Coverage::Traced) {
            continue;
        }
        set_poll_timer(now);
        if (Time& rests_until = workers_rest_until_[path.sink]; rests_until <= now) {
            rests_until = Time::never();
            machine_.processor(path.cpu()).post([this, now, &rests_until](Processor& cpu) {
                poll(cpu);
                // A worker is a task, and the scheduler would give it no more than half of a busy CPU.
                rests_until = cpu.now() + (cpu.now() - now);
            });
        }
    }
}

void PerfSession::poll(Processor& cpu) {
    if (slots_[raw(cpu.id())].coverage == Coverage::Traced) {
        machine_.records.costs.polls.add(machine_.driver.worker_time);
        cpu.delay(machine_.driver.worker_time);
        const InterruptsOff off(cpu, machine_.records, "poll");
        drain(cpu, Sink::Occasion::Poll);
    }
}

void PerfSession::set_paused(Processor& cpu, bool pause) {
    const Path& path = *slots_[raw(cpu.id())].path;
    bool& is_paused = ring_for(cpu.id()).is_paused;
    if (std::exchange(is_paused, pause) == pause) {
        return;
    }
    const InterruptsOff off(cpu, machine_.records, pause ? "event pause" : "event resume");
    if (pause) {
        devices_.source(path).pause(cpu);
        drain(cpu, Sink::Occasion::Pause);
    } else {
        devices_.source(path).resume(cpu);
    }
}

void PerfSession::drain(Processor& cpu, Sink::Occasion occasion) {
    Slot& slot = slots_[raw(cpu.id())];
    bool goes_on = true;
    devices_.sink(*slot.path).drain(cpu, slot.space, occasion, [&](const Harvest& harvest) {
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
