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

}  // namespace tracefab
