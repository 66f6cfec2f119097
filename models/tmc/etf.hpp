#pragma once

#include <cstdint>
#include <optional>

#include "tracefab/formats/frame_runs.hpp"
#include "tracefab/tmc/etb.hpp"

namespace tracefab {

using EtfParams = EtbParams;

/// An ETB with an ATB output, which it feeds as a hardware FIFO or when told to drain.
///
/// A frame can leave from the edge after it was stored. It is unformatted on the way, and no beat spans two frames.
class Etf final : public Etb {
public:
    Etf(const sc_core::sc_module_name& name, const EtfParams& params, ClockDomain& clock);

    AtbOutput out{"out", *this};

    void list_held(std::vector<ByteRange>& held) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    /// Bytes of the leaving frame that have one ID and consecutive names.
    struct Piece {
        ByteRange names;
        std::uint32_t from = 0;
        TraceId id{};
    };

    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    Cycle next_edge() const;
    const AtbOutput* main_output() const override { return forwards() ? &out : nullptr; }
    bool lets_frames_wait() const override { return mode() == tmc::Mode::HardwareFifo && out.connected(); }
    void on_reset(Loss cause) override;
    Address begin_capture() override;
    void abandon_capture() override;
    std::size_t store(const std::uint8_t* frames, std::span<const FrameStamp> stamps) override;
    bool output_idle() const override { return !has_data(); }
    std::vector<Cause> output_causes() const override;
    void downstream_flush_stored() override { flush_left_ = level(); }
    void drain() override;

    /// Sends beats on these edges, and loads frames for them for as long as it knows what is stored before.
    void send(Cycle first, Cycle last);
    /// The same for the usual frames, straight from the RAM, as far as the receiver's promise covers them.
    [[gnu::noinline]] void send_plain_frames(Cycle first, Cycle last, Cycle last_load);
    /// The first edge from `first` on which the oldest frame can be loaded.
    Cycle next_load(Cycle first) const;
    /// Notes the level that the frames stored before an edge lead to. No frame is yet to be loaded before it.
    void note_stores_before(Cycle edge);
    bool forwards() const;
    bool has_beat() const { return sent_ < piece_count_; }
    bool has_data() const { return has_beat() || (forwards() && level() != 0); }
    void follow_downstream();
    [[gnu::noinline]] void load_frame();
    void add_pieces(const FrameRuns::Run& run);
    /// Returns whether all of it could go by the edge `last`.
    bool send_piece(Piece& piece, Cycle first, Cycle last);

    std::uint32_t beat_size_;
    std::uint32_t beats_in_frame_;       ///< At most.
    std::optional<TraceId> leaving_id_;  ///< In force at RRP, once the frames have shown one.
    RowQueue<FrameStamp> unnoted_;       ///< Of the newest frames, whose stores have yet to show in the levels.
    std::array<std::uint8_t, 2 * frame_size> leaving_{};  ///< The data of the frame that is leaving.
    std::array<Piece, frame_size - 1> pieces_;
    std::size_t piece_count_ = 0;
    std::size_t sent_ = 0;
    Cycle loaded_at_;
    Cycle loads_from_;

    bool flush_seen_ = false;
    std::optional<std::uint64_t> flush_left_;  ///< Bytes of RAM that must leave before the acknowledgement.
};

}  // namespace tracefab
