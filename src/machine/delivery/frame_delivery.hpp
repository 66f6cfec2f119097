#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "host/binary_file.hpp"
#include "machine/delivery/period_tracker.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// What a buffer holds.
struct TraceForm {
    bool is_riscv = false;
    bool is_framed = true;  ///< If not, it is the bare bytes of a RAM sink.
};

/// Delivers one buffer as a decoder meets it: each byte counts as the source's whose ID came last, and at the start
/// and after a barrier as nobody's.
class FrameDelivery {
public:
    FrameDelivery(Ledger& ledger, const Landmarks& landmarks, TraceForm form);

    /// Takes over the caller's copies.
    void deliver(ByteView frames, const FrameNames& names);
    /// The same for a piece that need not follow on from the last, as one of several dumps. If it does not, `on_break`
    /// is called first, and must give the decoder a barrier.
    template <class OnBreak>
    void join(ByteView frames, const FrameNames& names, OnBreak&& on_break) {
        if (has_frames_ && !can_go_on_with(names)) {
            on_break();
            restart();
        }
        deliver(frames, names);
    }
    /// Notes that the decoder has been given a barrier.
    void restart();
    DeliveredBuffer finish(bool keeps_periods) { return tracker_.finish(keeps_periods); }

private:
    bool can_go_on_with(const FrameNames& names) const;
    void deliver_frame(std::span<const std::uint8_t, frame_size> frame, std::uint32_t payload);
    /// Takes the names of the next `count` bytes. Those of a buffer without frames have no ID, and need none.
    void hand_over(std::optional<TraceId> id, std::uint32_t count);

    Ledger& ledger_;
    BufferId buffer_;
    bool is_framed_;
    PeriodTracker tracker_;
    NameQueue names_;
    std::optional<TraceId> id_;
    std::uint32_t waiting_ = 0;  ///< Bytes with that ID that have yet to be handed over.
    bool has_frames_ = false;    ///< Since the start or the last barrier.
};

}  // namespace tracefab
