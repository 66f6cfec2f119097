// What the drivers of sinks that write to system memory share. `allocate` leases a buffer of a given size.
#pragma once

#include "software/linux/coresight/sink.hpp"

namespace tracefab::os {

inline constexpr std::uint64_t default_buffer_size = mebibyte;

template <class Allocate>
std::optional<SinkLease> lease_memory_for_sysfs(std::uint64_t size, Allocate allocate) {
    std::optional<SinkLease> granted = allocate(size);
    if (granted) {
        granted->is_sysfs = true;
        granted->captured = Harvest{.frames = {.buffer = granted->memory.data}};
    }
    return granted;
}

/// Tries the ring's size if that is the larger, and then `usual_size`, which it halves down to the default.
template <class Allocate>
std::optional<SinkLease> lease_memory_for_perf(std::uint64_t ring_size, std::uint64_t usual_size, Allocate allocate) {
    std::optional<SinkLease> granted = ring_size > usual_size ? allocate(ring_size) : std::nullopt;
    granted = granted ? granted : allocate(usual_size);
    for (std::uint64_t size = usual_size / 2; !granted && size >= default_buffer_size; size /= 2) {
        granted = allocate(round_down(size, TraceMemory::page_size));
    }
    return granted;
}

}  // namespace tracefab::os
