#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "files/snapshot/frame_splitter.hpp"
#include "files/trace_source.hpp"
#include "host/binary_file.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// Where each source's bytes went when some were taken out and others put in.
class PlaceShifts {
public:
    /// The source's bytes from `before` on now lie from `after` on. Both rise from call to call.
    void add(TraceId id, std::uint64_t before, std::uint64_t after) { shifts_[id].push_back({before, after}); }
    /// For a byte that was taken out, that of the next which stayed.
    std::uint64_t place_after(TraceId id, std::uint64_t before) const;

private:
    struct Shift {
        std::uint64_t before = 0;
        std::uint64_t after = 0;
    };

    std::map<TraceId, std::vector<Shift>> shifts_;
};

/// Rewrites the frames of several ETMv4 harvests, so that a decoder which takes them as one buffer and does not know
/// the barrier gets just what it would from each alone. At each break, a source loses the packet that was cut short and
/// all before its next A-sync, and gets a Discard packet in their place. An STM gets a GERR.
class HarvestJoiner {
public:
    /// Bare bytes are those of the first source. Their shifts are kept under `padding_id`.
    explicit HarvestJoiner(std::span<const TraceSource> sources, bool is_bare = false,
                           std::span<const StmSource> stms = {});

    /// Takes whole frames, among which a barrier is a break.
    void push(ByteView frames);
    void add_break();
    void finish();
    /// The frames that have been made since the last call.
    Bytes take_frames() { return std::exchange(out_, {}); }
    const PlaceShifts& shifts() const { return shifts_; }

private:
    struct Source {
        const Etm4Registers* registers = nullptr;
        bool is_stm = false;
        Bytes held;  ///< From the latest A-sync on; or while it awaits one, what may be its start.
        bool awaits_sync = true;
        std::uint64_t taken = 0;
        std::uint64_t given = 0;
    };

    void take(TraceId id, ByteView bytes);
    void give(TraceId id, Source& source, ByteView bytes);
    void put(TraceId id, std::uint8_t byte);

    bool is_bare_;
    std::map<TraceId, Source> sources_;
    FrameSplitter splitter_;
    Formatter formatter_;
    Bytes out_;
    PlaceShifts shifts_;
};

}  // namespace tracefab
