#include "software/linux/perf/poll_workers.hpp"

#include "machine/interrupts_off.hpp"

namespace tracefab::os {

void PollWorkers::set_timer() {
    if (plan_.drain.poll_period && !std::exchange(has_timer_, true)) {
        const Time period = *plan_.drain.poll_period;
        const Time last = began_ + Time{round_down((machine_.now() - began_).count(), period.count())};
        machine_.timers.at(last + period, [this] { wake(); });
    }
}

void PollWorkers::wake() {
    has_timer_ = false;
    const Time now = machine_.now();
    for (const Path& path : plan_.paths) {
        if (!is_tracing_(path.cpu())) {
            continue;
        }
        set_timer();
        if (Time& rests_until = rest_until_[path.sink]; rests_until <= now) {
            rests_until = Time::never();
            machine_.processor(path.cpu()).post([this, now, &rests_until](Processor& cpu) {
                poll(cpu);
                // A worker is a task, and the scheduler would give it no more than half of a busy CPU.
                rests_until = cpu.now() + (cpu.now() - now);
            });
        }
    }
}

void PollWorkers::poll(Processor& cpu) {
    if (is_tracing_(cpu.id())) {
        machine_.records.costs.polls.add(machine_.driver.worker_time);
        cpu.delay(machine_.driver.worker_time);
        const InterruptsOff off(cpu, machine_.records, "poll");
        drain_(cpu);
    }
}

}  // namespace tracefab::os
