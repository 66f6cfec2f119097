#include "software/linux/perf/rings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::os {

InputError Rings::no_room(const Path& path) const {
    return plan_.ring_place.error(devices_.sink(path).allocation_fault().value_or(
        "the platform's memory has no room for the AUX ring " +
        std::string(path.sink->type->is_core_sink() ? "of " : "and the buffer of ") + path.sink->name +
        "; make -m smaller, or memory.size larger"));
}

AuxRing& Rings::ring_for(const Path& path) {
    const auto [entry, is_new] = rings_.try_emplace(plan_.ring_number(path.cpu()));
    if (is_new) {
        // Only a TRBE reaches the ring through page tables, which then need not be trivial.
        const std::optional<Buffer> buffer =
            plan_.has_core_sink() && !machine_.driver.direct
                ? machine_.memory.allocate_scattered(plan_.ring_size, Address{UINT64_MAX})
                : machine_.memory.allocate(plan_.ring_size);
        if (!buffer) {
            throw no_room(path);
        }
        entry->second.aux = AuxRing(*buffer, plan_.takes_snapshots());
    }
    return entry->second.aux;
}

SinkLease& Rings::lease_for(const Path& path, RingHandles& handles) {
    if (const auto known = leases_.find(path.sink->name); known != leases_.end()) {
        return known->second;
    }
    Sink& sink = devices_.sink(path);
    std::optional<SinkLease> lease;
    if (path.sink->type->is_core_sink()) {
        lease = sink.lease_to_fill(ring_for(path).buffer(), handles);
    } else if (lease = machine_.driver.direct ? lease_ring(path) : std::nullopt; !lease) {
        lease = sink.lease_for_perf(plan_.ring_size);
    }
    if (!lease) {
        throw no_room(path);
    }
    return leases_[path.sink->name] = *lease;
}

std::optional<SinkLease> Rings::lease_ring(const Path& path) {
    const bool is_shared = std::ranges::any_of(plan_.paths, [&](const Path& other) {
        return other.sink == path.sink && plan_.ring_number(other.cpu()) != plan_.ring_number(path.cpu());
    });
    const std::variant<SinkLease, std::string> answer =
        is_shared ? "the rings of several CPUs share it; use --per-thread, or -C with one CPU"
                  : devices_.sink(path).lease_ring(ring_for(path).buffer(),
                                                   machine_.driver.cap_direct && !plan_.takes_snapshots());
    if (const auto* obstacle = std::get_if<std::string>(&answer)) {
        machine_.records.warn(fmt::format("{} cannot write straight into the ring, so its trace is copied: {}",
                                          path.sink->name, *obstacle));
        return std::nullopt;
    }
    return std::get<SinkLease>(answer);
}

std::uint64_t Rings::look(ToolParams::SnapshotCopy rule) {
    std::uint64_t bytes = 0;
    for (auto& [number, ring] : rings_) {
        ring.seen = plan_.drain.snapshots
                        ? ring.aux.snapshot(rule, plan_.drain.snapshots->size.value_or(plan_.ring_size))
                        : ring.aux.unread();
        bytes += ring.seen.extent.size;
    }
    return bytes;
}

std::vector<std::uint32_t> Rings::save(PerfFiles& files) {
    // A snapshot may be saved again, and so may what an ETR has written over a harvest.
    const bool is_kept = plan_.takes_snapshots() || std::ranges::any_of(leases_, [](const auto& lease) {
                             return lease.second.window.has_value();
                         });
    std::vector<std::uint32_t> saved;
    for (auto& [number, ring] : rings_) {
        const RingCopy copy = std::exchange(ring.seen, {});
        if (copy.extent.size != 0) {
            files.save(copy, is_kept ? TraceMemory::Afterwards::Kept : TraceMemory::Afterwards::Gone);
            machine_.records.has_saved_twice |= copy.extent.offset < ring.aux.tail();
            ring.aux.release(copy);
            saved.push_back(number);
        }
    }
    files.note_size(machine_.now());
    return saved;
}

bool Rings::several_have_trace() const {
    return std::ranges::count_if(rings_, [](const auto& ring) { return ring.second.aux.head() != 0; }) > 1;
}

void Rings::free() {
    for (const Path& path : plan_.paths) {
        if (const auto lease = leases_.extract(path.sink->name)) {
            devices_.sink(path).release(lease.mapped());
        }
    }
    for (const auto& [number, ring] : rings_) {
        const Buffer& buffer = ring.aux.buffer();
        if (plan_.takes_snapshots()) {
            machine_.memory.give_up({buffer, 0, buffer.size}, Loss::Unsaved);
        }
        machine_.memory.free(buffer);
    }
}

}  // namespace tracefab::os
