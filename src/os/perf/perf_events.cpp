// Starting and stopping the event, in Linux's order, and the rings that it fills.
#include <fmt/core.h>

#include <utility>

#include "os/interrupts_off.hpp"
#include "os/perf/perf_session.hpp"

namespace tracefab::os {

InputError PerfSession::no_room(const Path& path) const {
    return plan_.ring_place.error(devices_.sink(path).allocation_fault().value_or(
        "the platform's memory has no room for the AUX ring and the buffer of " + path.sink->name +
        "; make -m smaller, or memory.size larger"));
}

PerfSession::Ring& PerfSession::ring_for(CpuId cpu) {
    const auto [entry, is_new] = rings_.try_emplace(ring_number(cpu));
    if (is_new) {
        const std::optional<Buffer> buffer = machine_.memory.allocate(plan_.ring_size);
        if (!buffer) {
            throw no_room(*slots_[raw(cpu)].path);
        }
        entry->second.aux = AuxRing(*buffer);
    }
    return entry->second;
}

SinkLease& PerfSession::lease_for(const Path& path) {
    const auto [entry, is_new] = leases_.try_emplace(path.sink->name);
    if (is_new) {
        const std::optional<SinkLease> lease = devices_.sink(path).lease_for_perf(plan_.ring_size);
        if (!lease) {
            throw no_room(path);
        }
        entry->second = *lease;
    }
    return entry->second;
}

void PerfSession::start(Processor& cpu) {
    Slot& slot = slots_[raw(cpu.id())];
    if (slot.path == nullptr) {
        slot.coverage = Coverage::NoPath;
        return;
    }
    const Path& path = *slot.path;
    Ring& ring = ring_for(cpu.id());
    if (ring.disabled_for.contains(event_owner(slot))) {
        slot.coverage = ring.refused ? Coverage::Refused : Coverage::Disabled;
        return;
    }
    const InterruptsOff off(cpu, machine_.records, "event start");
    slot.space = ring.aux.free_space();
    if (!std::exchange(ring.has_started, true)) {
        files_->write(perf::ItraceStart{origin_of(cpu, slot.task)});
    }
    files_->add_source(path);
    Harvest nothing{.frames = slot.space.part(0, 0), .users = 0};
    if (devices_.enable_path(cpu, path, lease_for(path))) {
        const TraceOptions options = filters_.apply(plan_.options, event_owner(slot), ring_number(cpu.id()), slot.task);
        if (devices_.source(path).enable(cpu, options, path.trace_id)) {
            slot.coverage = Coverage::Traced;
            ring.refused = false;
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

void PerfSession::stop(Processor& cpu) {
    Slot& slot = slots_[raw(cpu.id())];
    if (std::exchange(slot.coverage, std::nullopt) != Coverage::Traced) {
        return;
    }
    const InterruptsOff off(cpu, machine_.records, "event stop");
    const Path& path = *slot.path;
    devices_.source(path).disable(cpu);
    const Harvest harvest = devices_.sink(path).harvest(cpu, slot.space);
    close_handle(cpu, harvest);
    if (machine_.driver.debug_print) {
        machine_.print(
            cpu, path.sink->name,
            fmt::format("CPU{}: event stopped; the harvest has size {}", raw(cpu.id()), harvest.frames.size));
    }
    devices_.disable_path(cpu, path);
}

void PerfSession::close_handle(Processor& cpu, const Harvest& harvest) {
    const Slot& slot = slots_[raw(cpu.id())];
    Ring& ring = ring_for(cpu.id());
    const BufferPart& frames = harvest.frames;
    machine_.records.harvests.push_back(
        {cpu.now(), cpu.id(), frames.size, harvest.lost, harvest.reading, harvest.users});
    if (frames.size != 0 || harvest.lost) {
        files_->write(perf::Aux{origin_of(cpu, slot.task), frames.offset, frames.size, harvest.lost});
    }
    if (frames.size != 0) {
        ring.has_trace = true;
        ring.unread.push_back({frames, origin_of(cpu, slot.task), slot.path, machine_.records.harvests.size()});
    }
    // Linux 6.1 notes the CPU to disable the event on, and takes CPU 0 to mean none.
    if (harvest.lost && (cpu.id() != CpuId{0} || machine_.driver.version != DriverParams::Version::Linux61)) {
        ring.disabled_for.insert(event_owner(slot));
    }
    if (ring.aux.advance_head(frames.size) || harvest.lost) {
        tool_.notice_data();
    }
}

std::uint64_t PerfSession::look_at_rings() {
    std::uint64_t bytes = 0;
    for (auto& [number, ring] : rings_) {
        ring.seen = ring.unread.size();
        bytes += ring.aux.unread();
    }
    return bytes;
}

void PerfSession::read_rings(Processor& cpu) {
    bool has_enabled = false;
    for (auto& [number, ring] : rings_) {
        const auto seen = std::span(ring.unread).first(std::exchange(ring.seen, 0));
        if (seen.empty()) {
            continue;
        }
        files_->save(seen, log);
        ring.aux.advance_tail(seen.back().frames.offset + seen.back().frames.size - seen.front().frames.offset);
        ring.unread.erase(ring.unread.begin(), ring.unread.begin() + std::ssize(seen));
        has_enabled = !std::exchange(ring.disabled_for, {}).empty() || has_enabled;
    }
    for (std::uint32_t number = 0; has_enabled && number < slots_.size(); ++number) {
        if (slots_[number].coverage == Coverage::Disabled) {
            cpu.call_on(machine_.processor(CpuId{number}), machine_.os.cross_call_time, [this](Processor& there) {
                if (slots_[raw(there.id())].coverage == Coverage::Disabled) {
                    start(there);
                }
            });
        }
    }
}

void PerfSession::on_each_cpu(Processor& cpu, void (PerfSession::*action)(Processor&)) {
    for (const CpuId id : plan_.cpus) {
        cpu.call_on(machine_.processor(id), machine_.os.cross_call_time,
                    [&](Processor& there) { (this->*action)(there); });
    }
}

}  // namespace tracefab::os
