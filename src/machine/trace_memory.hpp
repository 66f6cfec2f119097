#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "host/binary_file.hpp"
#include "machine/buffer.hpp"
#include "machine/delivery/frame_delivery.hpp"
#include "tracefab/base/ledger/ledger.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab {

/// How software allocates, copies and frees trace. These helpers keep the ledger informed, so that no driver has to
/// know of it. They take no simulated time.
class TraceMemory {
public:
    /// The smallest that a kernel can have.
    static constexpr std::uint64_t page_size = 4096;

    TraceMemory(Memory& memory, Ledger& ledger, std::uint64_t system_page_size = page_size);

    /// Takes pages that end at or below `limit`. Nothing is used twice.
    std::optional<Buffer> allocate(std::uint64_t size, Address limit = Address{~0ULL});
    /// The same a page at a time, so that no page follows on from the one before.
    std::optional<Buffer> allocate_scattered(std::uint64_t size, Address limit);
    void free(const Buffer& buffer);
    /// Where the next allocation would begin.
    Address next_free() const { return next_free_; }

    /// For what is not trace, such as tables. `size` is 4 or 8.
    std::uint64_t read_word(Address address, unsigned size) const;
    void write_word(Address address, unsigned size, std::uint64_t value);

    void copy(const BufferPart& from, const Buffer& to, std::uint64_t to_offset);
    /// Stores the frames that were just read from the RRD register of `sink`.
    void store_read_out(const std::string& sink, ByteView frames, const Buffer& to, std::uint64_t to_offset);
    /// Moves the frames from `first` bytes in to the start, and those before them to the end.
    void rotate(const BufferPart& part, std::uint64_t first);
    /// Overwrites the frames with zeros.
    void clear(const BufferPart& part);
    /// Fills any bytes with ETE's Ignore packets. Trace lies there only if a TRBE has run on after it filled.
    void pad(const BufferPart& part);
    /// Overwrites the first frame, unless the part is so long that its end lies there.
    void write_barrier(const BufferPart& part);
    /// Notes that software has decided never to read these frames, of memory or of the RAM of `sink`.
    void give_up(const BufferPart& part, Loss cause) { give_up(Ledger::system_memory, part, cause); }
    /// The same for a part whose ends may lie within frames, which it spares.
    void give_up_within(const BufferPart& part, Loss cause);
    void give_up(const std::string& sink, const BufferPart& part, Loss cause);
    /// Notes why software skips these frames, which it might still read another time.
    void pass_over(const BufferPart& part, Loss cause) { pass_over(Ledger::system_memory, part, cause); }
    void pass_over(const std::string& sink, const BufferPart& part, Loss cause);

    using Write = std::function<void(ByteView)>;
    enum class Afterwards : std::uint8_t { Gone, Kept };
    /// Brings the ledger's count of each encoder's output up to date, since it bounds what a cut period can decode to.
    std::function<void()> before_delivery = [] {};
    FrameDelivery begin_delivery(TraceForm form) { return {ledger_, landmarks_, form}; }
    void note_stm(EncoderId encoder) { landmarks_.add_stm(encoder); }
    /// Passes the frames, in pieces, to a file of the user's. Those that are gone can still be peeked at.
    void deliver(const BufferPart& part, FrameDelivery& delivery, const Write& write, Afterwards afterwards);
    /// The same for frames that no decoder will look at there. They are kept.
    void deliver_unlisted(const BufferPart& part, const Write& write);
    /// Saves the host the memory of frames that are gone.
    void discard(const BufferPart& part);

    /// For software that leaves its buffers as they are, and joins what it reads: see FrameDelivery::join().
    void stream(const BufferPart& part, FrameDelivery& delivery, const Write& write,
                const std::function<void()>& on_break);
    /// For the frames just read through RRD from `store`, a sink or "memory". Whatever else was read from it is lost.
    void stream_read_out(const std::string& store, ByteView frames, FrameDelivery& delivery,
                         const std::function<void()>& on_break);
    /// Passes bytes that do not count as trace.
    void peek(const BufferPart& part, const Write& write) const;

private:
    template <class Visit>
    void read_named(const BufferPart& part, Afterwards afterwards, Visit&& visit);
    /// For bytes that lie in one frame of the ledger's, which keeps its own copies.
    template <class Visit>
    void read_within_frame(const BufferPart& part, Visit&& visit);
    void store(ByteView frames, const FrameNames& names, const Buffer& to, std::uint64_t to_offset);

    SparseMemory& contents_;
    Ledger& ledger_;
    std::uint64_t system_page_size_;
    Address next_free_;
    Address end_;
    Landmarks landmarks_{ledger_};
};

}  // namespace tracefab
