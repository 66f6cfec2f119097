#include "software/linux/perf/trace_event.hpp"

#include <fmt/core.h>

#include <utility>

#include "machine/interrupts_off.hpp"

namespace tracefab::os {

TraceEvent::TraceEvent(LinuxMachine& machine, CoresightBus& devices, const PerfPlan& plan, Rings& rings,
                       AddressFilters& filters)
    : machine_(machine),
      devices_(devices),
      plan_(plan),
      rings_(rings),
      filters_(filters),
      slots_(machine.processors.size()) {
    for (const Path& path : plan.paths) {
        slots_[raw(path.cpu())].path = &path;
    }
}

void TraceEvent::begin(Processor& cpu, PerfFiles& files) {
    files_ = &files;
    began_ = cpu.now();
    on_each_cpu(cpu, &TraceEvent::start);
}

void TraceEvent::end(Processor& cpu) {
    on_each_cpu(cpu, &TraceEvent::stop);
}

void TraceEvent::on_each_cpu(Processor& cpu, void (TraceEvent::*action)(Processor&)) {
    for (const CpuId id : plan_.is_cpu_wide() ? plan_.cpus : std::vector<CpuId>{}) {
        machine_.cross_call(cpu, id, [&](Processor& there) { (this->*action)(there); });
    }
}

TraceEvent::Group& TraceEvent::group_of(const Processor& cpu) {
    const auto [entry, is_new] = groups_.try_emplace(plan_.ring_number(cpu.id()));
    if (is_new) {
        entry->second.is_paused = plan_.options.starts_paused;
        entry->second.counters.emplace(machine_, plan_.drain.actions,
                                       [this](Processor& there, bool pause) { set_paused(there, pause); });
    }
    return entry->second;
}

bool TraceEvent::is_paused(CpuId cpu) const {
    const auto group = groups_.find(plan_.ring_number(cpu));
    // An event that was refused has no counters running, so it misses its resumes too.
    return group != groups_.end() && group->second.is_paused && coverage(cpu) != Coverage::Refused;
}

void TraceEvent::start(Processor& cpu) {
    Slot& slot = slot_of(cpu);
    if (plan_.is_cpu_wide() && machine_.offline_cpus.contains(cpu.id())) {
        slot.coverage = Coverage::Unplugged;
        machine_.warn_of_offline(cpu.id());
        return;
    }
    if (slot.path == nullptr) {
        slot.coverage = Coverage::NoPath;
        return;
    }
    const Path& path = *slot.path;
    rings_.ring_for(path);  // It takes its memory whether or not the event may run.
    Group& group = group_of(cpu);
    if (is_suspended_) {
        slot.coverage = Coverage::Snapshot;
        return;
    }
    if (group.disabled_for.contains(owner(slot))) {
        slot.coverage = group.refused ? Coverage::Refused : Coverage::Disabled;
        return;
    }
    const InterruptsOff off(cpu, machine_.records, "event start");
    if (!open(cpu)) {
        slot.coverage = Coverage::Disabled;
        return;
    }
    if (!std::exchange(group.has_started, true)) {
        files_->write(perf::ItraceStart{origin_of(cpu, slot.task)});
    }
    files_->add_source(path);
    Harvest nothing{.frames = slot.space.part(0, 0), .users = 0};
    if (devices_.enable_path(cpu, path, rings_.lease_for(path, *this))) {
        if (enable_source(cpu)) {
            slot.coverage = Coverage::Traced;
            slot.is_running = true;
            group.refused = false;
            group.counters->start(cpu);
            set_poll_timer();
            return;
        }
        if (machine_.driver.sink_release == DriverParams::SinkRelease::Atomic) {
            // Another CPU may just have left its trace to this one.
            nothing = devices_.sink(path).harvest(cpu, slot.space);
        }
        devices_.disable_path(cpu, path);
    } else if (!slot.has_handle) {
        slot.coverage = Coverage::Disabled;  // The sink has found no room in the ring, and has said so.
        return;
    }
    machine_.records.warn(
        fmt::format("an event could not start, since {} or a device on the way to it was busy or not ready; perf "
                    "shows only an empty TRUNCATED record",
                    path.sink->name));
    slot.coverage = Coverage::Refused;
    group.refused = nothing.lost = true;
    close(cpu, nothing);
}

bool TraceEvent::enable_source(Processor& cpu) {
    const Slot& slot = slot_of(cpu);
    TraceOptions options = filters_.apply(plan_.options, owner(slot), plan_.ring_number(cpu.id()), slot.task);
    options.starts_paused = group_of(cpu).is_paused;
    return devices_.enable_source(cpu, *slot.path, options);
}

void TraceEvent::stop(Processor& cpu) {
    Slot& slot = slot_of(cpu);
    slot.coverage.reset();
    if (!std::exchange(slot.is_running, false)) {
        return;
    }
    const InterruptsOff off(cpu, machine_.records, "event stop");
    const Path& path = *slot.path;
    group_of(cpu).counters->stop(cpu);
    devices_.disable_source(cpu, path);
    if (slot.has_handle) {
        const Harvest harvest = devices_.sink(path).harvest(cpu, slot.space);
        close(cpu, harvest);
        if (machine_.driver.debug_print) {
            machine_.print(
                cpu, path.sink->name,
                fmt::format("CPU{}: event stopped; the harvest has size {}", raw(cpu.id()), harvest.frames.size));
        }
    }
    devices_.disable_path(cpu, path);
}

void TraceEvent::unplug(Processor& cpu) {
    if (plan_.is_cpu_wide() && coverage(cpu.id())) {
        stop(cpu);
        slot_of(cpu).coverage = Coverage::Unplugged;
    }
}

void TraceEvent::disable(Processor& cpu, Coverage reason) {
    if (slot_of(cpu).is_running) {
        stop(cpu);
        slot_of(cpu).coverage = reason;
    }
}

void TraceEvent::enable(Processor& cpu, const std::vector<std::uint32_t>& ring_numbers) {
    bool has_enabled = false;
    for (const std::uint32_t number : ring_numbers) {
        has_enabled |= !std::exchange(groups_.at(number).disabled_for, {}).empty();
    }
    if (has_enabled) {
        start_disabled(cpu);
    }
}

void TraceEvent::suspend(Processor& cpu) {
    is_suspended_ = true;
    for (const Path& path : plan_.paths) {
        if (plan_.is_cpu_wide() || plan_.follows(task_on(path.cpu()))) {
            machine_.cross_call(cpu, path.cpu(), [this](Processor& there) { disable(there, Coverage::Snapshot); });
        }
    }
}

void TraceEvent::resume(Processor& cpu) {
    is_suspended_ = false;
    for (auto& [number, group] : groups_) {
        group.disabled_for.clear();
    }
    start_disabled(cpu);
}

void TraceEvent::start_disabled(Processor& cpu) {
    const auto is_disabled = [this](CpuId id) {
        return !slots_[raw(id)].is_running &&
               (coverage(id) == Coverage::Disabled || coverage(id) == Coverage::Snapshot);
    };
    for (const CpuId id : plan_.cpus) {
        if (is_disabled(id)) {
            machine_.cross_call(cpu, id, [&](Processor& there) {
                if (is_disabled(id)) {
                    start(there);
                }
            });
        }
    }
}

void TraceEvent::set_poll_timer() {
    if (plan_.drain.poll_period && !std::exchange(has_poll_timer_, true)) {
        const Time period = *plan_.drain.poll_period;
        const Time last = began_ + Time{round_down((machine_.now() - began_).count(), period.count())};
        machine_.timers.at(last + period, [this] { wake_workers(); });
    }
}

void TraceEvent::wake_workers() {
    has_poll_timer_ = false;
    const Time now = machine_.now();
    for (const Path& path : plan_.paths) {
        if (!is_tracing(path.cpu())) {
            continue;
        }
        set_poll_timer();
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

void TraceEvent::poll(Processor& cpu) {
    if (is_tracing(cpu.id())) {
        machine_.records.costs.polls.add(machine_.driver.worker_time);
        cpu.delay(machine_.driver.worker_time);
        const InterruptsOff off(cpu, machine_.records, "poll");
        drain(cpu, Sink::Occasion::Poll);
    }
}

void TraceEvent::set_paused(Processor& cpu, bool pause) {
    if (std::exchange(group_of(cpu).is_paused, pause) == pause) {
        return;
    }
    const InterruptsOff off(cpu, machine_.records, pause ? "event pause" : "event resume");
    SourceDriver& source = devices_.source(*slot_of(cpu).path);
    if (pause) {
        source.pause(cpu);
        // Linux leaves a TRBE alone, since its interrupt does the same.
        if (!slot_of(cpu).path->sink->type->is_core_sink()) {
            drain(cpu, Sink::Occasion::Pause);
        }
    } else {
        source.resume(cpu);
        // Even if a TRBE's interrupt had prohibited trace, for want of room. The TRBE then discards it.
        slot_of(cpu).coverage = Coverage::Traced;
    }
}

void TraceEvent::drain(Processor& cpu, Sink::Occasion occasion) {
    Slot& slot = slot_of(cpu);
    bool goes_on = true;
    devices_.sink(*slot.path).drain(cpu, slot.space, occasion, [&](const Harvest& harvest) {
        close(cpu, harvest);
        // Even for an event that is about to be disabled, since its stop harvests again.
        const bool has_room = open(cpu);
        goes_on = has_room && !group_of(cpu).disabled_for.contains(owner(slot));
        return has_room;
    });
    if (!goes_on || !slot.has_handle) {
        disable(cpu, Coverage::Disabled);
    }
}

bool TraceEvent::open(Processor& cpu) {
    Slot& slot = slot_of(cpu);
    slot.space = rings_.ring_for(*slot.path).free_space();
    SinkLease& lease = rings_.lease_for(*slot.path, *this);
    slot.has_handle = lease.window ? lease.window->move_to(machine_.memory, slot.space)
                                   : lease.handles == nullptr || slot.space.size != 0;
    if (!slot.has_handle) {
        if (lease.window) {
            group_of(cpu).disabled_for.insert(owner(slot));
        }
        leave_to_tool(cpu);
    }
    return slot.has_handle;
}

void TraceEvent::leave_to_tool(Processor& cpu) {
    // Linux 6.1 and 6.12 note the CPU to disable the event on, and take CPU 0 to mean none.
    if (cpu.id() != CpuId{0} || machine_.driver.version >= DriverParams::Version::Linux73) {
        group_of(cpu).disabled_for.insert(owner(slot_of(cpu)));
    }
    on_news();
}

std::uint64_t TraceEvent::wake_mark(const Processor& cpu) const {
    return rings_.ring_for(*slots_[raw(cpu.id())].path).wake_mark();
}

void TraceEvent::skip(Processor& cpu, std::uint64_t bytes) {
    Slot& slot = slot_of(cpu);
    slot.space = slot.space.part(bytes, slot.space.size - bytes);
    if (rings_.ring_for(*slot.path).skip(bytes, origin_of(cpu, slot.task))) {
        on_news();
    }
}

void TraceEvent::halt(Processor& cpu) {
    Slot& slot = slot_of(cpu);
    slot.coverage = Coverage::Disabled;
    if (group_of(cpu).disabled_for.contains(owner(slot))) {
        disable(cpu, Coverage::Disabled);
    }
}

void TraceEvent::close(Processor& cpu, const Harvest& harvest) {
    Slot& slot = slot_of(cpu);
    Group& group = group_of(cpu);
    const BufferPart& frames = harvest.frames;
    const perf::Origin origin = origin_of(cpu, slot.task);
    // A ring of snapshots is meant to lose its oldest trace. Only a start that failed is flagged there.
    const bool is_bare = slot.path->sink->type->is_core_sink();
    const bool truncated = harvest.lost && (!plan_.takes_snapshots() || group.refused || is_bare);
    slot.has_handle = false;
    machine_.records.harvests.push_back(
        {cpu.now(), cpu.id(), frames.size, truncated, harvest.reading, harvest.users, {}, harvest.has_collided});
    // Any flag makes a record, and a TRBE always sets one.
    if (frames.size != 0 || truncated || is_bare) {
        files_->write(perf::Aux{origin, frames.offset, frames.size, truncated, plan_.takes_snapshots(),
                                harvest.has_collided, is_bare});
    }
    const bool passes_watermark =
        frames.size != 0 &&
        rings_.ring_for(*slot.path).add({frames, origin, slot.path, machine_.records.harvests.size()});
    if (truncated) {
        leave_to_tool(cpu);
    } else if (passes_watermark) {
        on_news();
    }
}

}  // namespace tracefab::os
