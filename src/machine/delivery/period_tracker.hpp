#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "machine/delivery/delivered_buffer.hpp"
#include "machine/delivery/landmarks.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// What a decoder needs in order to pick up in the middle of a stream.
enum class Pickup : std::uint8_t {
    AtAnySync,  ///< ETMv4: it knows an A-sync wherever that comes.
    Uncertain,  ///< RISC-V: it must first find where messages begin, and several harts may share the lane.
};

/// Cuts the bytes that one buffer is given into sync periods, and says of each whether its fate is beyond doubt.
class PeriodTracker {
public:
    PeriodTracker(const Landmarks& landmarks, Pickup pickup) : landmarks_(landmarks), pickup_(pickup) {}

    /// The lane's next bytes. Those of no encoder are idle fill.
    void add(Lane lane, const ByteRange& range) {
        LaneState& state = state_of(lane);
        state.size += range.size;
        for (Run& run : state.runs) {
            if (run.encoder == range.encoder && run.end == range.offset && range.end() <= run.clear_until) {
                run.end = range.end();
                run.end_place = state.size;
                return;
            }
        }
        look_for_syncs(lane, range);
    }
    /// Bytes that a decoder passes over, between two packets.
    void add_padding(Lane lane, std::uint32_t count) { state_of(lane).size += count; }
    /// Bytes that no source sent to the lane, such as those of memory that was never written.
    void add_strays(Lane lane, std::uint32_t count);
    /// Some bytes came before the first trace ID, and so went to no lane.
    void note_unclaimed() { buffer_.has_cut_start = true; }
    /// The decoders start afresh, as at a barrier.
    void restart();

    bool has_had(EncoderId encoder) const;
    /// Whether a decoder could go on with these bytes after the encoder's last.
    bool can_go_on_with(const ByteRange& range) const;

    /// Unless `keeps_periods`, those that are settled are merged.
    DeliveredBuffer finish(bool keeps_periods);

private:
    /// Consecutive bytes of one encoder.
    struct Run {
        EncoderId encoder = no_encoder;
        std::uint64_t end = 0;
        std::uint64_t end_place = 0;
        std::uint64_t clear_until = 0;  ///< No sync lies between the end and here.
        std::optional<SyncPoint> sync;  ///< The latest, whose period is the last of these:
        std::vector<DeliveredPeriod> periods;
    };
    struct LaneState {
        std::uint64_t size = 0;
        std::vector<Run> runs;                   ///< One for each encoder.
        bool in_hole = false;                    ///< A packet that was cut short may swallow the next sync.
        std::optional<std::size_t> message_run;  ///< The latest since the decoders started.
    };

    LaneState& state_of(Lane lane) { return lanes_[raw(lane.value_or(padding_id))]; }
    /// For the lane's last bytes, if they begin a run or may hold a sync.
    void look_for_syncs(Lane lane, ByteRange range);
    void add_messages(Lane name, LaneState& lane, const ByteRange& range);
    /// The same as has_had(), of an STM. Null if not.
    const MessageRun* open_run_of(EncoderId stm) const;
    Run& run_for(LaneState& lane, const ByteRange& range);
    static void begin_period(Lane name, LaneState& lane, Run& run, const SyncPoint& sync, std::uint64_t place);
    /// Returns whether it ends where a decoder can stop.
    bool end_run(Run& run);
    void end_runs(LaneState& lane);
    void note_hole(LaneState& lane);
    bool is_start(EncoderId encoder, std::uint64_t offset) const;
    /// If a decoder can stop there and miss nothing: the instructions that the bytes before it describe.
    std::optional<std::uint64_t> traced_at_stop(EncoderId encoder, std::uint64_t offset) const;

    const Landmarks& landmarks_;
    Pickup pickup_;
    std::array<LaneState, raw(last_source_id) + 1> lanes_;  ///< By ID. The first is for bytes without frames.
    DeliveredBuffer buffer_;
};

}  // namespace tracefab
