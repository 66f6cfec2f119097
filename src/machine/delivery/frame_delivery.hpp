#pragma once

#include <cstdint>
#include <span>

#include "host/binary_file.hpp"
#include "machine/delivery/period_tracker.hpp"
#include "tracefab/base/ledger/name_reader.hpp"
#include "tracefab/formats/source_runs.hpp"

namespace tracefab {

/// What a buffer holds.
struct TraceForm {
    bool is_riscv = false;
    bool is_framed = true;  ///< If not, it is the bare bytes of a RAM sink or a TRBE.
};

/// Delivers one buffer as a decoder meets it: each byte counts as the source's whose ID came last, and at the start
/// and after a barrier as nobody's.
class FrameDelivery {
public:
    FrameDelivery(Ledger& ledger, const Landmarks& landmarks, TraceForm form);

    /// Takes over the caller's copies. Of bare bytes, the last frame may be short.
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
    void deliver_bare(ByteView bytes, ByteView payloads, NameReader& names);
    /// Bare bytes that have no names are padding if they say so, and otherwise strays.
    void deliver_nameless(ByteView bytes);
    /// For frames in which each byte that is no ID has a name.
    void deliver_full_frames(ByteView frames, NameReader& names);
    void deliver_other_frame(ByteView frame, std::uint32_t payload, NameReader& names);
    /// Takes the names of the next `count` bytes, which have that ID.
    void hand_over(TraceId id, std::uint32_t count, NameReader& names);
    void hand_to(Lane lane, std::uint32_t count, NameReader& names);

    Ledger& ledger_;
    BufferId buffer_;
    TraceForm form_;
    PeriodTracker tracker_;
    TraceId id_ = unknown_id;
    bool has_frames_ = false;  ///< Since the start or the last barrier.
};

}  // namespace tracefab
