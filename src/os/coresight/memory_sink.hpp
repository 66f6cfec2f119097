// What the drivers of sinks that write to system memory share. `allocate` leases a buffer of a given size.
#pragma once

#include "os/coresight/sink.hpp"

namespace tracefab::os {

inline constexpr std::uint64_t default_buffer_size = mebibyte;

template <class Allocate>
std::optional<SinkLease> lease_memory_for_sysfs(std::optional<std::uint64_t> size, Allocate allocate) {
    std::optional<SinkLease> granted = allocate(size.value_or(default_buffer_size));
    if (granted) {
        granted->is_sysfs = true;
        granted->captured = Harvest{.frames = {.buffer = granted->memory.data}};
    }
    return granted;
}

template <class Allocate>
std::optional<SinkLease> lease_memory_for_perf(std::uint64_t ring_size, Allocate allocate) {
    const std::optional<SinkLease> large = ring_size > default_buffer_size ? allocate(ring_size) : std::nullopt;
    return large ? large : allocate(default_buffer_size);
}

}  // namespace tracefab::os
