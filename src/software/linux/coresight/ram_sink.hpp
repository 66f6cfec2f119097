// What the drivers of sinks with a RAM of their own share.
#pragma once

#include "software/linux/coresight/sink.hpp"

namespace tracefab::os {

/// A lease with memory to copy the RAM into.
inline std::optional<SinkLease> lease_for_dump(TraceMemory& memory, std::uint64_t ram_size) {
    const std::optional<Buffer> buffer = memory.allocate(ram_size);
    if (!buffer) {
        return std::nullopt;
    }
    return SinkLease{.memory = {.data = *buffer}, .is_sysfs = true, .captured = Harvest{.frames = {.buffer = *buffer}}};
}

/// Stores what was read through the sink's data register.
inline Harvest keep_read_out(TraceMemory& memory, const std::string& sink, ByteView frames, const BufferPart& space,
                             bool lost) {
    memory.store_read_out(sink, frames, space.buffer, space.offset);
    if (lost && !frames.empty()) {
        memory.write_barrier(space.part(0, frames.size()));
    }
    return {space.part(0, frames.size()), lost};
}

}  // namespace tracefab::os
