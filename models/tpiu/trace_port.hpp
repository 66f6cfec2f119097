#pragma once

#include <functional>
#include <span>

#include "tracefab/base/bus/crossing_fifo.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/tpiu/test_pattern.hpp"
#include "tracefab/tpiu/tpiu_params.hpp"

namespace tracefab {

enum class PortMode : std::uint8_t {
    Bypass,      ///< Bare trace. TRACECTL marks idle cycles and triggers.
    Normal,      ///< Frames. TRACECTL marks idle cycles and triggers.
    Continuous,  ///< Frames, with idle fill and triggers in the stream.
};

/// An entry of the FIFO between a TPIU's formatter and its port.
struct PortItem {
    enum class Kind : std::uint8_t { Trace, Start, Stop };

    Kind kind = Kind::Trace;
    PortMode mode = PortMode::Bypass;  ///< What a Start starts.
    PackedFrame frame;
};

/// The half of a TPIU that runs on the port's clock: it shifts frames, syncs and test patterns out, a word a cycle.
class TracePort final : public Clocked {
public:
    /// Is given the bytes that have left the pins, and how many of them are trace.
    using Output = std::function<void(std::span<const std::uint8_t> bytes, std::uint8_t payload)>;

    TracePort(const TpiuParams& params, Clocked& formatter, ClockDomain& clock, Output output);

    CrossingFifo<PortItem> fifo;
    CrossingPulse stopped;  ///< Tells the formatter that all before a Stop has left the pins.

    void reset();

    /// Settings, for register writes only. They apply from the next edge.
    void set_width(unsigned pins);
    void set_sync_period(unsigned frames) { sync_period_ = frames; }
    void set_pattern(std::uint32_t control, unsigned cycles);

    bool pattern_running() const { return pattern_.running(); }
    std::uint64_t frames() const { return frames_; }
    std::uint64_t busy_cycles() const { return busy_cycles_; }

private:
    /// What is being shifted out. Hidden fill takes its time on the pins, but is not captured.
    enum class Piece : std::uint8_t { Trace, Sync, HiddenFill };

    Cycle tick(Cycle cycle) override;
    bool can_sleep() const;
    /// Accounts for the edges up to `cycle` that were slept through.
    void skip_to(Cycle cycle);
    void shift_word(Cycle cycle);
    /// Returns false if there is nothing to send.
    bool load_piece(Cycle cycle);
    void load(Piece piece, std::span<const std::uint8_t> bytes);
    void obey_commands(Cycle cycle);
    void shift_pattern_word();
    void end_pattern();

    Output output_;
    std::span<const std::uint8_t> fill_;
    bool capture_idle_;
    unsigned width_ = 1;
    unsigned sync_period_ = 0;

    bool formatted_ = false;
    bool filling_ = false;
    bool sync_due_ = false;
    unsigned frames_since_sync_ = 0;

    Cycle shifted_to_;
    Piece piece_ = Piece::Sync;
    std::span<const std::uint8_t> piece_bytes_;
    unsigned bits_left_ = 0;
    PackedFrame frame_;

    TestPattern pattern_;
    std::uint64_t pattern_bits_ = 0;  ///< Pattern output that does not yet make a byte.
    unsigned pattern_bit_count_ = 0;

    std::uint64_t frames_ = 0;
    std::uint64_t busy_cycles_ = 0;
};

}  // namespace tracefab
