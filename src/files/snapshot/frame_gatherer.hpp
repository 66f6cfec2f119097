#pragma once

#include <algorithm>
#include <cstddef>

#include "host/binary_file.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// Gathers bytes into frames.
class FrameGatherer {
public:
    /// Calls `take` with the frames that a piece of any size completes, several at a time.
    template <class Take>
    void gather(ByteView piece, Take&& take) {
        while (!piece.empty()) {
            const std::size_t whole = filled_ == 0 ? round_down(piece.size(), frame_size) : 0;
            const std::size_t size = whole != 0 ? whole : std::min(piece.size(), frame_size - filled_);
            if (whole != 0) {
                take(piece.first(whole));
            } else {
                std::copy_n(piece.begin(), size, &frame_[filled_]);
                if (filled_ = (filled_ + size) % frame_size; filled_ == 0) {
                    take(ByteView(frame_));
                }
            }
            piece = piece.subspan(size);
        }
    }

    void drop_partial_frame() { filled_ = 0; }

private:
    Frame frame_{};
    std::size_t filled_ = 0;
};

}  // namespace tracefab
