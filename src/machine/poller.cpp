#include "machine/poller.hpp"

#include <algorithm>
#include <utility>

#include "platform/description/core_units.hpp"
#include "tracefab/base/management.hpp"

namespace tracefab {

Poller::Poller(const sc_core::sc_module_name& name, const Platform& platform, HangWatch& hangs, Records& records)
    : sc_module(name), platform_(platform), hangs_(hangs), records_(records) {
    SC_METHOD(sample);
    sensitive << timer_;
    dont_initialize();
}

bool Poller::wait_for(Processor& cpu, const ComponentDescription& component, const Poll& poll) {
    const Time start = cpu.now();
    const Register polled = component.base
                                ? Register{.offset = poll.offset}
                                : platform_.find(component.name)->registers()->declaration_at(poll.offset).value();
    bool met = false;
    std::uint64_t reads = 0;
    do {
        if (reads++ != 0) {
            cpu.delay(poll.delay);
        }
        met = poll.holds(cpu.read(component, polled));
    } while (!met && (poll.budget ? cpu.now() - start < *poll.budget : reads < poll.count));
    // Unless it is given, the budget is what all the reads would have taken at the pace of these.
    const Time length = cpu.now() - start;
    const Time read_time{(length - poll.delay * (reads - 1)).count() / reads};
    const Time budget = poll.budget ? *poll.budget : length + (poll.delay + read_time) * (poll.count - reads);
    note_wait(component, poll, start, length, budget, met);
    return met;
}

void Poller::await_data_barrier(Processor& cpu) {
    cpu.execute(Barrier::Data);
    await_drain(cpu, cpu.id());
}

void Poller::await_drain(Processor& thread, CpuId owner) {
    const SystemRegisters& core = platform_.cpu(owner).system_registers();
    const Time start = thread.now();
    const Time patience = hangs_.patience();
    const sc_core::sc_event* pending = core.holds_up_barrier();
    if (pending == nullptr) {
        return;
    }
    do {
        thread.delay(patience, *pending);
        pending = core.holds_up_barrier();
    } while (pending != nullptr && !hangs_.look());
    const PlatformDescription& description = platform_.description();
    const ComponentDescription& sink = *core_sink_of(description, *description.source_of(owner));
    const Time length = thread.now() - start;
    WaitRecord& record = records_.add_wait(sink.name, "drain", length, patience, pending != nullptr);
    record.note_need(pending == nullptr ? length : Time::never(), std::max(patience, length));
    if (pending != nullptr) {
        hangs_.note_timeout();
    }
}

void Poller::note_wait(const ComponentDescription& component, const Poll& poll, Time start, Time length, Time budget,
                       bool met) {
    WaitRecord& record = records_.add_wait(component.name, poll.name, length, budget, !met);
    if (met) {
        record.note_need(length, std::max(budget, length));
    } else {
        hangs_.note_timeout();
        watch(component, {.poll = poll,
                          .record = static_cast<std::size_t>(&record - records_.waits.data()),
                          .start = start,
                          .budget = budget});
    }
}

void Poller::watch(const ComponentDescription& component, Watch watch) {
    Component& hardware = *platform_.find(component.name);
    std::vector<TimeoutRecord>& listed = records_.waits[watch.record].first_timeouts;
    const auto is_same = [&watch](const Watch& other) { return other.record == watch.record; };
    if (listed.size() < WaitRecord::most_listed) {
        const std::optional<Wait> holdup = find_holdup(platform_.waits(), hardware);
        watch.listed_as = listed.size();
        listed.push_back({.start = watch.start, .held_up_by = holdup ? describe(*holdup) : ""});
    } else if (std::any_of(watches_.begin(), watches_.end(), is_same)) {
        return;
    }
    watch.hardware = &hardware;
    watches_.push_back(std::move(watch));
    if (!std::exchange(observes_bus_, true)) {
        platform_.observe_registers([this](const RegisterAccess& access) { on_access(access); });
    }
    sample();
}

void Poller::on_access(const RegisterAccess& access) {
    // Locks and claim tags have no bearing on any condition.
    if (access.is_write && access.offset < management::itctrl.offset) {
        for (Watch& watch : watches_) {
            if (records_.waits[watch.record].component == access.component) {
                watch.last_write = access.name;
            }
        }
    }
    sample();
}

void Poller::sample() {
    constexpr std::uint64_t precision = 1000;
    Scheduler& scheduler = platform_.apb().scheduler();
    scheduler.settle();
    const Time now = scheduler.kernel_time();
    std::erase_if(watches_, [&](const Watch& watch) {
        WaitRecord& record = records_.waits[watch.record];
        const RegisterFile& registers = *watch.hardware->registers();
        // It has forgotten what it was asked to do.
        if (watch.hardware->is_off() || registers.has_lost_settings()) {
            record.needed = Time::never();
            return true;
        }
        if (!watch.poll.holds(registers.peek(watch.poll.offset))) {
            return false;
        }
        // Software that disables a component ends any wait, which says nothing of how long the work would have taken.
        record.note_need(watch.last_write.empty() ? now - watch.start : Time::never(), watch.budget);
        if (watch.listed_as) {
            record.first_timeouts[*watch.listed_as].came_true = now;
            record.first_timeouts[*watch.listed_as].after_write = watch.last_write;
        }
        return true;
    });
    if (is_watching()) {
        const Time youngest = now - watches_.back().start;
        timer_.notify(scheduler.to_kernel(Time{youngest.count() / precision} + nanoseconds(1)));
    }
}

void Poller::give_up() {
    for (const Watch& watch : std::exchange(watches_, {})) {
        records_.waits[watch.record].needed = Time::never();
    }
}

}  // namespace tracefab
