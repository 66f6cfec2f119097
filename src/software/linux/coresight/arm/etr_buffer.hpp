// The three kinds of buffer that Linux gives an ETR, with their tables.
#pragma once

#include <cstdint>
#include <optional>

#include "machine/trace_memory.hpp"
#include "software/linux/params.hpp"

namespace tracefab::os {

struct EtrBuffer {
    using Mode = DriverParams::EtrBuffer;

    Mode mode = Mode::Flat;
    Buffer data;
    Buffer table;       ///< Empty for a flat buffer.
    Address address{};  ///< For DBA: the data, the table, or the CATU's input address.
};

/// Every page ends at or below `reach`. Nothing if there is no such memory.
std::optional<EtrBuffer> allocate_etr_buffer(TraceMemory& memory, EtrBuffer::Mode mode, std::uint64_t size,
                                             Address reach);

/// Makes the CATU's tables for pages that exist.
std::optional<EtrBuffer> map_through_catu(TraceMemory& memory, const Buffer& data, Address reach);

}  // namespace tracefab::os
