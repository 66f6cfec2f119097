#pragma once

#include <deque>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// The formatter of a TMC or TPIU: takes beats, and queues frames with the names of their bytes.
class FramePacker {
public:
    /// Starts afresh, and returns the names of what was inside. Unformatted, a frame is just 16 bytes of trace.
    std::vector<ByteRange> restart(bool formatted);

    void push(const Beat& beat);
    /// Embeds a trigger that came from `source`, or from a pin if that is padding_id. Unformatted, does nothing.
    void push_trigger(TraceId source);
    /// Pads what it holds to a multiple of `frames_per_word` frames. Unformatted trace cannot be padded in mid-stream.
    void flush(unsigned frames_per_word = 1);
    /// Ends the stream, if anything was pushed, at a multiple of `frames_per_word` frames. Formatted, that is padding
    /// and then a null frame, as on silicon; perf can lose the last instructions without it.
    void stop(unsigned frames_per_word = 1);

    /// Whether a complete frame waits.
    bool has_frame() const { return !frames_.empty(); }
    bool empty() const { return frames_.empty() && !formatter_.holds_payload() && unformatted_.payload == 0; }
    /// Since the last restart.
    std::uint64_t frames_made() const { return frames_made_; }
    /// Takes the oldest frame, and appends its names to `names`.
    Frame pop(FrameNames& names);

    void list_held(std::vector<ByteRange>& held) const;

private:
    void pad_frame();
    void queue(const PackedFrame& frame);

    bool formatted_ = true;
    bool started_ = false;
    std::uint64_t frames_made_ = 0;
    Formatter formatter_;
    PackedFrame unformatted_;
    std::deque<PackedFrame> frames_;
    NameQueue names_;
};

}  // namespace tracefab
