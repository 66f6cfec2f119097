#pragma once

#include <cstdint>
#include <optional>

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

private:
    Address begin_capture() override;
    void abandon_capture() override;
    void move_out() override;
    bool can_move_out() const override;
    bool output_idle() const override { return !has_data(); }
    void downstream_flush_stored() override { flush_left_ = level(); }
    void drain() override;

    bool forwards() const;
    bool has_data() const { return sent_ < outgoing_.count || (forwards() && level() != 0); }
    void follow_downstream();
    void load_frame();
    Beat next_beat();

    std::uint32_t beat_size_;
    Deformatter deformatter_;
    UnpackedFrame outgoing_;
    std::size_t sent_ = 0;
    FrameNames outgoing_names_;

    bool flush_seen_ = false;
    std::optional<std::uint64_t> flush_left_;  ///< Bytes of RAM that must leave before the acknowledgement.
};

}  // namespace tracefab
