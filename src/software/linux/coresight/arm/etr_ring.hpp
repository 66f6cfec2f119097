// Tracing straight into the pages of perf's ring.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "software/linux/coresight/arm/etr_buffer.hpp"

namespace tracefab::os {

/// The part of a ring that an ETR is given at each start, which it fills as a circle.
///
/// A SoC-400 follows a circular scatter-gather table from any entry, so it can start on any 4 KiB boundary. A SoC-600
/// is given the whole ring with its pointers set, so it can start anywhere; to cap it, it gets a flat buffer instead.
class RingWindow {
public:
    /// Makes the tables for `mode`. Nothing if there is no memory for them below `reach`.
    static std::optional<EtrBuffer> map(TraceMemory& memory, const Buffer& ring, EtrBuffer::Mode mode, Address reach);

    RingWindow(EtrBuffer ring, bool is_capped) : ring_(std::move(ring)), is_capped_(is_capped) {}

    /// Moves it to the ring's head, where `space` starts. False if a cap leaves no room.
    bool move_to(TraceMemory& memory, const BufferPart& space);

    const BufferPart& part() const { return part_; }
    /// For DBA.
    Address base() const;
    /// For RRP and RWP, where the ETR has no table.
    Address start() const { return ring_.address + part_.offset % ring_.data.size; }

private:
    bool has_table() const { return ring_.mode == EtrBuffer::Mode::ScatterGather; }
    void mark_last_page(TraceMemory& memory, bool is_last) const;

    EtrBuffer ring_;
    bool is_capped_;
    BufferPart part_;
};

}  // namespace tracefab::os
