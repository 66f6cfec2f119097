#pragma once

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/crossing_fifo.hpp"

namespace tracefab {

/// The inside of a bridge: a FIFO from an input to an output, with flush and sync signals that take as long to cross.
class AtbCrossing {
public:
    /// `input_side` and `output_side` own the two ports, and may be the same.
    AtbCrossing(AtbInput& in, Clocked& input_side, AtbOutput& out, Clocked& output_side, unsigned depth, Cycle delay);

    /// Each does the work of one edge of its side, and returns the next edge that needs a tick.
    Cycle tick_input(Cycle cycle);
    Cycle tick_output(Cycle cycle);

    void list_held(std::vector<ByteRange>& held) const;
    /// Returns the names of what it held.
    std::vector<ByteRange> reset();

private:
    AtbInput& in_;
    AtbOutput& out_;
    CrossingFifo<Beat> fifo_;
    CrossingPulse sync_request_;
    CrossingPulse flush_request_;
    CrossingPulse flush_done_;
    bool input_flushing_ = false;
    bool output_flushing_ = false;
    bool draining_ = false;
    std::uint64_t beats_taken_ = 0;
    std::uint64_t beats_sent_ = 0;
    std::uint64_t beats_to_flush_ = 0;  ///< How many had been taken when the input was flushed.
};

}  // namespace tracefab
