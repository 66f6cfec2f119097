#include "tracefab/links/funnel_arbiter.hpp"

#include <algorithm>

namespace tracefab {

void FunnelArbiter::configure(std::uint32_t control, std::uint32_t priorities) {
    hold_ = funnel::hold_time.get(control) + 1;
    inputs_at_level_ = {};
    for (unsigned input = 0; input < funnel::most_inputs; ++input) {
        inputs_at_level_[funnel::input_priority[input].get(priorities)] |= port_bit(input);
    }
}

void FunnelArbiter::arbitrate(PortSet candidates) {
    const PortSet peers = *std::find_if(inputs_at_level_.begin(), inputs_at_level_.end(),
                                        [candidates](PortSet level) { return (level & candidates) != 0; });
    candidates &= peers;
    // When a new round starts cannot be predicted, so this is written to need no branch.
    had_turn_ &= ~(peers * static_cast<PortSet>((candidates & ~had_turn_) == 0));
    winner_ = lowest_port(candidates & ~had_turn_);
    winner_bit_ = port_bit(winner_);
    had_turn_ |= winner_bit_;
    transfers_ = 1;
}

}  // namespace tracefab
