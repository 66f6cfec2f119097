// Starting and stopping the event, in Linux's order.
#include <fmt/core.h>

#include <utility>

#include "machine/interrupts_off.hpp"
#include "software/linux/perf/session.hpp"

namespace tracefab::os {

void PerfSession::start(Processor& cpu) {
    Slot& slot = slots_[raw(cpu.id())];
    if (slot.path == nullptr) {
        slot.coverage = Coverage::NoPath;
        return;
    }
    const Path& path = *slot.path;
    Ring& ring = ring_for(cpu.id());
    if (is_suspended_) {
        slot.coverage = Coverage::Snapshot;
        return;
    }
    if (ring.disabled_for.contains(event_owner(slot))) {
        slot.coverage = ring.refused ? Coverage::Refused : Coverage::Disabled;
        return;
    }
    const InterruptsOff off(cpu, machine_.records, "event start");
    if (!open_handle(cpu)) {
        slot.coverage = Coverage::Disabled;
        return;
    }
    if (!std::exchange(ring.has_started, true)) {
        files_->write(perf::ItraceStart{origin_of(cpu, slot.task)});
    }
    files_->add_source(path);
    Harvest nothing{.frames = slot.space.part(0, 0), .users = 0};
    if (devices_.enable_path(cpu, path, lease_for(path))) {
        if (enable_source(cpu)) {
            slot.coverage = Coverage::Traced;
            ring.refused = false;
            ring.counters->start(cpu);
            set_poll_timer(cpu.now());
            return;
        }
        if (machine_.driver.sink_release == DriverParams::SinkRelease::Atomic) {
            // Another CPU may just have left its trace to this one.
            nothing = devices_.sink(path).harvest(cpu, slot.space);
        }
        devices_.disable_path(cpu, path);
    }
    machine_.records.warn(
        fmt::format("an event could not start, since {} or a device on the way to it was busy or not ready; perf "
                    "shows only an empty TRUNCATED record",
                    path.sink->name));
    slot.coverage = Coverage::Refused;
    ring.refused = nothing.lost = true;
    close_handle(cpu, nothing);
}

bool PerfSession::enable_source(Processor& cpu) {
    const Slot& slot = slots_[raw(cpu.id())];
    TraceOptions options = filters_.apply(plan_.options, event_owner(slot), ring_number(cpu.id()), slot.task);
    options.starts_paused = ring_for(cpu.id()).is_paused;
    return devices_.source(*slot.path).enable(cpu, options, slot.path->trace_id);
}

void PerfSession::stop(Processor& cpu) {
    Slot& slot = slots_[raw(cpu.id())];
    if (std::exchange(slot.coverage, std::nullopt) != Coverage::Traced) {
        return;
    }
    const InterruptsOff off(cpu, machine_.records, "event stop");
    const Path& path = *slot.path;
    ring_for(cpu.id()).counters->stop(cpu);
    devices_.source(path).disable(cpu);
    if (slot.has_handle) {
        const Harvest harvest = devices_.sink(path).harvest(cpu, slot.space);
        close_handle(cpu, harvest);
        if (machine_.driver.debug_print) {
            machine_.print(
                cpu, path.sink->name,
                fmt::format("CPU{}: event stopped; the harvest has size {}", raw(cpu.id()), harvest.frames.size));
        }
    }
    devices_.disable_path(cpu, path);
}

void PerfSession::disable(Processor& cpu, Coverage reason) {
    if (Slot& slot = slots_[raw(cpu.id())]; slot.coverage == Coverage::Traced) {
        stop(cpu);
        slot.coverage = reason;
    }
}

bool PerfSession::open_handle(Processor& cpu) {
    Slot& slot = slots_[raw(cpu.id())];
    Ring& ring = ring_for(cpu.id());
    slot.space = ring.aux.free_space();
    std::optional<RingWindow>& window = lease_for(*slot.path).window;
    slot.has_handle = !window || window->move_to(machine_.memory, slot.space);
    if (!slot.has_handle) {
        ring.disabled_for.insert(event_owner(slot));
        tool_.notice_data();
    }
    return slot.has_handle;
}

void PerfSession::close_handle(Processor& cpu, const Harvest& harvest) {
    Slot& slot = slots_[raw(cpu.id())];
    Ring& ring = ring_for(cpu.id());
    const BufferPart& frames = harvest.frames;
    // A ring of snapshots is meant to lose its oldest trace. Only a start that failed is flagged there.
    const bool truncated = harvest.lost && (!is_snapshot_mode() || ring.refused);
    slot.has_handle = false;
    machine_.records.harvests.push_back({cpu.now(), cpu.id(), frames.size, truncated, harvest.reading, harvest.users});
    if (frames.size != 0 || truncated) {
        files_->write(perf::Aux{origin_of(cpu, slot.task), frames.offset, frames.size, truncated, is_snapshot_mode()});
    }
    bool wakes_tool = truncated;
    if (frames.size != 0) {
        ring.has_trace = true;
        wakes_tool |= ring.aux.add({frames, origin_of(cpu, slot.task), slot.path, machine_.records.harvests.size()});
    }
    // Linux 6.1 and 6.12 note the CPU to disable the event on, and take CPU 0 to mean none.
    if (truncated && (cpu.id() != CpuId{0} || machine_.driver.version >= DriverParams::Version::Linux73)) {
        ring.disabled_for.insert(event_owner(slot));
    }
    if (wakes_tool) {
        tool_.notice_data();
    }
}

void PerfSession::call_on(Processor& cpu, CpuId other, const Processor::Work& work) {
    cpu.call_on(machine_.processor(other), machine_.os.cross_call_time, work);
}

void PerfSession::on_each_cpu(Processor& cpu, void (PerfSession::*action)(Processor&)) {
    for (const CpuId id : plan_.cpus) {
        call_on(cpu, id, [&](Processor& there) { (this->*action)(there); });
    }
}

}  // namespace tracefab::os
