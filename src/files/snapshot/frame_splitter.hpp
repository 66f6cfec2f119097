#pragma once

#include <algorithm>
#include <cstddef>

#include "host/binary_file.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// Takes the sources' bytes out of frames, in runs as long as they come.
class FrameSplitter {
public:
    /// Calls `take(id, bytes)` for each run in these whole frames, and `barrier()` for each barrier among them.
    template <class Take, class Barrier>
    void split(ByteView frames, Take&& take, Barrier&& barrier) {
        run_.resize(std::max(run_.size(), frames.size()));
        std::size_t size = 0;
        TraceId run_id = padding_id;
        const auto start_run = [&](TraceId id) {
            if (size != 0 && is_source_id(run_id)) {
                take(run_id, ByteView(run_).first(size));
            }
            size = 0;
            run_id = id;
        };
        for (; !frames.empty(); frames = frames.subspan(frame_size)) {
            const auto frame = frames.first<frame_size>();
            const std::span<std::uint8_t, frame_size> room(&run_[size], frame_size);
            if (deformatter_.unpack_plain(frame, room) == run_id) {
                size += frame_size - 1;
            } else if (std::ranges::equal(frame, barrier_frame)) {
                start_run(padding_id);
                forget_id();
                barrier();
            } else {
                for (const UnpackedFrame::Byte& byte : deformatter_.unpack(frame)) {
                    if (const TraceId id = byte.id.value_or(padding_id); id != run_id) {
                        start_run(id);
                    }
                    run_[size++] = byte.value;
                }
            }
        }
        start_run(padding_id);
    }

    /// For frames that do not follow on from the last.
    void forget_id() { deformatter_ = {}; }

private:
    Deformatter deformatter_;
    Bytes run_;
};

}  // namespace tracefab
