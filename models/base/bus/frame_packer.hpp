#pragma once

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// What goes with a frame.
struct FrameStamp {
    Cycle edge;  ///< On which the beat that completed it was taken. Zero if it was no beat of a batch.
    std::uint64_t payload = 0;
};

inline std::uint32_t payload_of(std::span<const FrameStamp> frames) {
    std::uint64_t payload = 0;
    for (const FrameStamp& frame : frames) {
        payload += frame.payload;
    }
    return static_cast<std::uint32_t>(payload);
}

/// Moves the names of the frames' data from `queue` to the end of `names`.
inline void take_names(std::span<const FrameStamp> frames, NameQueue& queue, FrameNames& names) {
    for (const FrameStamp& frame : frames) {
        names.payloads.push_back(static_cast<std::uint8_t>(frame.payload));
    }
    queue.pop(payload_of(frames), [&names](const ByteRange& range) { append_range(names.ranges, range); });
}

/// The formatter of a TMC or TPIU: takes beats, and queues frames with the names of their bytes.
class FramePacker {
public:
    /// The credit whose frames fit into that many bytes. What the formatter holds, and the ID that it repeats, are paid
    /// for by a byte of each frame.
    static std::int32_t credit_for(std::uint64_t bytes) {
        const std::uint64_t frames = bytes / frame_size;
        return static_cast<std::int32_t>(std::min<std::uint64_t>(frames * (frame_size - 2), Promise::most_credit));
    }

    /// Starts afresh, and returns the names of what was inside. Unformatted, a frame is just 16 bytes of trace.
    std::vector<ByteRange> restart(bool formatted);

    void push(const Beats& beats);
    void push(const Beat& beat);
    /// Embeds a trigger that came from `source`, or from a pin if that is padding_id. Unformatted, does nothing.
    void push_trigger(TraceId source);
    /// Pads what it holds to a multiple of `frames_per_word` frames. Unformatted trace cannot be padded in mid-stream.
    void flush(unsigned frames_per_word = 1);
    /// Ends the stream, if anything was pushed, at a multiple of `frames_per_word` frames. Formatted, that is padding
    /// and then a null frame, as on silicon; perf can lose the last instructions without it.
    void stop(unsigned frames_per_word = 1);

    /// Whether a complete frame waits.
    bool has_frame() const { return !stamps_.empty(); }
    bool empty() const { return stamps_.empty() && !formatter_.holds_payload() && unformatted_.payload == 0; }
    /// Since the last restart.
    std::uint64_t frames_made() const { return frames_made_; }
    /// Takes the oldest frame, and appends its names to `names`.
    Frame pop(FrameNames& names);

    // For a sink that takes many frames at once, and their names when it needs them.
    std::span<const FrameStamp> stamps() const { return {stamps_.begin(), stamps_.end()}; }
    const std::uint8_t* bytes() const { return bytes_.begin(); }
    std::span<std::uint8_t, frame_size> oldest_frame() {
        return std::span<std::uint8_t, frame_size>(bytes_.begin(), frame_size);
    }
    void pop(std::size_t frames) {
        stamps_.pop(frames);
        bytes_.pop(frames * frame_size);
    }
    NameQueue& names() { return names_; }

    void list_held(std::vector<ByteRange>& held) const;

private:
    void push_unformatted(const Beats& beats);
    void pad_frame();
    void queue(const PackedFrame& frame, Cycle edge = {});

    bool formatted_ = true;
    bool started_ = false;
    std::uint64_t frames_made_ = 0;
    Formatter formatter_;
    PackedFrame unformatted_;
    RowQueue<FrameStamp> stamps_;
    RowQueue<std::uint8_t> bytes_;
    NameQueue names_;
};

}  // namespace tracefab
