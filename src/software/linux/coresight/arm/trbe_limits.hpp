#pragma once

#include <cstdint>
#include <optional>

#include "machine/trace_memory.hpp"
#include "software/linux/coresight/ring_handles.hpp"

namespace tracefab::os {

/// Where in perf's ring Linux lets a TRBE stop. It pads what it passes over, which moves the head.
class TrbeLimits {
public:
    struct Terms {
        std::uint64_t page_size = 0;
        std::uint64_t alignment = 0;  ///< Of the head.
        std::uint64_t least_size = 0;
    };

    TrbeLimits(Processor& cpu, RingHandles& handles, TraceMemory& memory, const Terms& terms)
        : cpu_(cpu), handles_(handles), memory_(memory), terms_(terms) {}

    /// As an offset in the ring. Nothing if the ring has no room.
    std::optional<std::uint64_t> find();

private:
    std::optional<std::uint64_t> nearest_limit();
    void pad(std::uint64_t bytes);
    const BufferPart& space() const { return handles_.space(cpu_); }
    std::uint64_t head() const { return space().offset % space().buffer.size; }

    Processor& cpu_;
    RingHandles& handles_;
    TraceMemory& memory_;
    Terms terms_;
};

}  // namespace tracefab::os
