// The rings and sink buffers of a session, and the tool's side of them.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "software/linux/perf/session.hpp"

namespace tracefab::os {

InputError PerfSession::no_room(const Path& path) const {
    return plan_.ring_place.error(devices_.sink(path).allocation_fault().value_or(
        "the platform's memory has no room for the AUX ring and the buffer of " + path.sink->name +
        "; make -m smaller, or memory.size larger"));
}

PerfSession::Ring& PerfSession::ring_for(CpuId cpu) {
    const auto [entry, is_new] = rings_.try_emplace(ring_number(cpu));
    Ring& ring = entry->second;
    if (is_new) {
        const std::optional<Buffer> buffer = machine_.memory.allocate(plan_.ring_size);
        if (!buffer) {
            throw no_room(*slots_[raw(cpu)].path);
        }
        ring.aux = AuxRing(*buffer, is_snapshot_mode());
        ring.is_paused = plan_.options.starts_paused;
        ring.counters = std::make_unique<ActionCounters>(
            machine_, plan_.drain.actions, [this](Processor& there, bool pause) { set_paused(there, pause); });
    }
    return ring;
}

SinkLease& PerfSession::lease_for(const Path& path) {
    const auto [entry, is_new] = leases_.try_emplace(path.sink->name);
    if (is_new) {
        std::optional<SinkLease> lease = machine_.driver.direct ? lease_ring(path) : std::nullopt;
        if (lease = lease ? lease : devices_.sink(path).lease_for_perf(plan_.ring_size); !lease) {
            throw no_room(path);
        }
        entry->second = *lease;
    }
    return entry->second;
}

std::optional<SinkLease> PerfSession::lease_ring(const Path& path) {
    const bool is_shared = std::ranges::any_of(plan_.paths, [&](const Path& other) {
        return other.sink == path.sink && ring_number(other.cpu()) != ring_number(path.cpu());
    });
    const std::variant<SinkLease, std::string> answer =
        is_shared ? "the rings of several CPUs share it; use --per-thread, or -C with one CPU"
                  : devices_.sink(path).lease_ring(ring_for(path.cpu()).aux.buffer(),
                                                   machine_.driver.cap_direct && !is_snapshot_mode());
    if (const auto* obstacle = std::get_if<std::string>(&answer)) {
        machine_.records.warn(fmt::format("{} cannot write straight into the ring, so its trace is copied: {}",
                                          path.sink->name, *obstacle));
        return std::nullopt;
    }
    return std::get<SinkLease>(answer);
}

std::uint64_t PerfSession::look_at_rings(ToolParams::SnapshotCopy rule) {
    std::uint64_t bytes = 0;
    for (auto& [number, ring] : rings_) {
        ring.seen = plan_.drain.snapshots
                        ? ring.aux.snapshot(rule, plan_.drain.snapshots->size.value_or(plan_.ring_size))
                        : ring.aux.unread();
        bytes += ring.seen.extent.size;
    }
    return bytes;
}

void PerfSession::read_rings(Processor& cpu) {
    // A snapshot may be saved again, and so may what an ETR has written over a harvest.
    const bool is_kept = is_snapshot_mode() || std::ranges::any_of(leases_, [](const auto& lease) {
                             return lease.second.window.has_value();
                         });
    bool has_enabled = false;
    for (auto& [number, ring] : rings_) {
        const RingCopy copy = std::exchange(ring.seen, {});
        if (copy.extent.size != 0) {
            files_->save(copy, is_kept ? TraceMemory::Afterwards::Kept : TraceMemory::Afterwards::Gone);
            machine_.records.has_saved_twice |= copy.extent.offset < ring.aux.tail();
            ring.aux.release(copy);
            has_enabled = !std::exchange(ring.disabled_for, {}).empty() || has_enabled;
        }
    }
    files_->note_size(cpu.now());
    if (has_enabled) {
        start_disabled(cpu);
    }
}

void PerfSession::suspend(Processor& cpu) {
    is_suspended_ = true;
    for (const Path& path : plan_.paths) {
        if (is_cpu_wide() || follows(slots_[raw(path.cpu())].task)) {
            call_on(cpu, path.cpu(), [this](Processor& there) { disable(there, Coverage::Snapshot); });
        }
    }
}

void PerfSession::resume(Processor& cpu) {
    is_suspended_ = false;
    for (auto& [number, ring] : rings_) {
        ring.disabled_for.clear();
    }
    start_disabled(cpu);
}

void PerfSession::start_disabled(Processor& cpu) {
    const auto is_disabled = [this](CpuId id) {
        const std::optional<Coverage>& coverage = slots_[raw(id)].coverage;
        return coverage == Coverage::Disabled || coverage == Coverage::Snapshot;
    };
    for (const CpuId id : plan_.cpus) {
        if (is_disabled(id)) {
            call_on(cpu, id, [&](Processor& there) {
                if (is_disabled(id)) {
                    start(there);
                }
            });
        }
    }
}

void PerfSession::free_rings() {
    for (const Path& path : plan_.paths) {
        if (const auto lease = leases_.extract(path.sink->name)) {
            devices_.sink(path).release(lease.mapped());
        }
    }
    for (const auto& [number, ring] : rings_) {
        const Buffer& buffer = ring.aux.buffer();
        if (is_snapshot_mode()) {
            machine_.memory.give_up({buffer, 0, buffer.size}, Loss::Unsaved);
        }
        machine_.memory.free(buffer);
    }
}

}  // namespace tracefab::os
