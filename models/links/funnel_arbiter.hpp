#pragma once

#include <array>
#include <cstdint>

#include "tracefab/base/bus/port_set.hpp"
#include "tracefab/formats/types.hpp"
#include "tracefab/links/funnel_registers.hpp"

namespace tracefab {

/// Chooses the input of each of a funnel's transfers, by the SoC-400 rules.
class FunnelArbiter {
public:
    using Ids = std::array<TraceId, funnel::most_inputs>;

    FunnelArbiter() { configure(funnel::functl.reset, funnel::prictl.reset); }
    void configure(std::uint32_t control, std::uint32_t priorities);

    /// Gives one transfer to one of `valid`, which offer `ids`. `flushing` have yet to acknowledge a flush.
    unsigned grant(PortSet valid, const Ids& ids, PortSet flushing) {
        if (transfers_ < hold_ && (valid & winner_bit_) != 0 && ids[winner_] == winner_id_) {
            ++transfers_;
        } else {
            arbitrate((valid & flushing) != 0 ? valid & flushing : valid);
            winner_id_ = ids[winner_];
        }
        return winner_;
    }
    /// The same where only one input is valid.
    void grant_unopposed(unsigned input, TraceId id) {
        if (transfers_ < hold_ && winner_bit_ == port_bit(input) && id == winner_id_) {
            ++transfers_;
        } else {
            arbitrate(port_bit(input));
            winner_id_ = id;
        }
    }

private:
    static constexpr unsigned levels = 1U << funnel::input_priority.width;

    void arbitrate(PortSet candidates);

    std::array<PortSet, levels> inputs_at_level_{};
    unsigned hold_ = 0;
    unsigned winner_ = 0;
    PortSet winner_bit_ = 0;  ///< Empty until the first transfer.
    TraceId winner_id_{};
    unsigned transfers_ = 0;
    PortSet had_turn_ = 0;
};

}  // namespace tracefab
