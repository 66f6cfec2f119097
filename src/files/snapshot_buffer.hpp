// The two ways in which trace must be reshaped before trc_pkt_lister can read it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "files/binary_file.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// Gathers bytes into frames.
class FrameGatherer {
public:
    /// Calls `take` with the frames that a piece of any size completes, several at a time. From a port it does as a
    /// capture probe does: it ignores all before the first full sync, and drops full and half syncs.
    template <class Take>
    void gather(ByteView piece, bool from_port, Take&& take) {
        if (const std::size_t whole = round_down(piece.size(), frame_size); !from_port && filled_ == 0 && whole != 0) {
            take(piece.first(whole));
            piece = piece.subspan(whole);
        }
        if (const Bytes frames = gather_bytewise(piece, from_port); !frames.empty()) {
            take(ByteView(frames));
        }
    }

    void drop_partial_frame() { filled_ = 0; }

private:
    Bytes gather_bytewise(ByteView piece, bool from_port);
    /// Each returns the frame that the byte completes, if any, valid until the next call.
    const Frame* push_from_memory(std::uint8_t byte);
    const Frame* push_from_port(std::uint8_t byte);

    Frame frame_{};
    std::size_t filled_ = 0;
    std::array<std::uint8_t, full_sync.size()> latest_{};
    bool port_aligned_ = false;
};

/// Rewrites frames for a decoder that does not know the barrier. Frames pass unchanged up to the first barrier that
/// follows trace. After each such barrier, a source's bytes up to its next A-sync give way to a Discard packet.
class BarrierRemover {
public:
    void push(const Frame& frame, Bytes& out);
    /// Pads the frame that rewriting has left open.
    void flush(Bytes& out);

private:
    struct Source {
        bool awaits_sync = true;
        std::size_t zeros = 0;
    };

    void pass(TraceId id, std::uint8_t byte, Bytes& out);
    void put(TraceId id, ByteView bytes, Bytes& out);

    bool seen_trace_ = false;
    bool rewriting_ = false;
    Deformatter deformatter_;
    Formatter formatter_;
    std::array<Source, raw(last_source_id) + 1> sources_{};
};

}  // namespace tracefab
