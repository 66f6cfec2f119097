#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "files/binary_file.hpp"
#include "tracefab/base/ledger.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::os {

/// Physically contiguous memory that is used as a circle.
struct Buffer {
    Address base{};
    std::uint64_t size = 0;
};

/// Some whole frames of a buffer. The offset may lie past the end, and the frames may run over it.
struct BufferPart {
    Buffer buffer;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;

    BufferPart part(std::uint64_t from, std::uint64_t count) const { return {buffer, offset + from, count}; }
};

/// How software allocates, copies and frees trace. These helpers keep the ledger informed, so that no driver has to
/// know of it. They take no simulated time.
class TraceMemory {
public:
    static constexpr std::uint64_t page_size = 4096;

    TraceMemory(Memory& memory, Ledger& ledger);

    /// Takes pages that end at or below `limit`. Nothing is used twice.
    std::optional<Buffer> allocate(std::uint64_t size, Address limit = Address{~0ULL});
    void free(const Buffer& buffer);

    void copy(const BufferPart& from, const Buffer& to, std::uint64_t to_offset);
    /// Stores the frames that were just read from the RRD register of `sink`.
    void store_read_out(const std::string& sink, ByteView frames, const Buffer& to, std::uint64_t to_offset);
    /// Overwrites the first frame.
    void write_barrier(const BufferPart& part);
    /// Notes that software has decided never to read these frames, of memory or of the RAM of `sink`.
    void give_up(const BufferPart& part, Loss cause);
    void give_up(const std::string& sink, const BufferPart& part, Loss cause);
    /// Passes the frames, in pieces, to a file of the user's. They are then gone from the buffer.
    void deliver(const BufferPart& part, const std::function<void(ByteView)>& write);

private:
    void store(ByteView frames, const FrameNames& names, const Buffer& to, std::uint64_t to_offset);

    SparseMemory& contents_;
    Ledger& ledger_;
    Address next_free_;
    Address end_;
};

}  // namespace tracefab::os
