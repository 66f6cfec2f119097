// A frame's data as runs of bytes from one source.
#pragma once

#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// The data bytes of one frame, without padding. Neighbouring runs differ in their ID.
struct FrameRuns {
    struct Run {
        std::optional<TraceId> id;  ///< Unknown until the stream has shown its first ID.
        std::uint8_t from = 0;
        std::uint8_t size = 0;
    };

    /// `id` is the one in force before the frame, and becomes the one after it.
    FrameRuns(std::span<const std::uint8_t, frame_size> frame, std::optional<TraceId>& id);

    const Run* begin() const { return runs.data(); }
    const Run* end() const { return runs.data() + count; }

    /// Twice the size, so that a beat can be copied whole from any byte.
    std::array<std::uint8_t, 2 * frame_size> data{};
    std::array<Run, frame_size / 2 + 1> runs;
    std::size_t count = 0;

private:
    void add(std::optional<TraceId> id, unsigned from, unsigned end);
};

}  // namespace tracefab
