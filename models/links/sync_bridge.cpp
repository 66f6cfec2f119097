#include "tracefab/links/sync_bridge.hpp"

#include <algorithm>

namespace tracefab {

ParameterTable<SyncBridgeParams> SyncBridgeParams::table() {
    static constexpr std::array entries{
        parameter<SyncBridgeParams, &SyncBridgeParams::stages>(
            {.name = "stages", .min = 1, .max = 64, .meaning = "Register slices, of one cycle and two beats each"}),
        parameter<SyncBridgeParams, &SyncBridgeParams::width>(atb_width("width", "Width of the input and the output")),
    };
    return entries;
}

SyncBridge::SyncBridge(const sc_core::sc_module_name& name, const SyncBridgeParams& params, ClockDomain& clock)
    : Component(name, clock, Sway::Fabric) {
    // Seen from its ends, a chain of n slices is exactly a FIFO of 2n beats with a delay of n each way.
    if (const unsigned later = checked(this->name(), params).stages - 1; later != 0) {
        later_stages_.emplace(in, *this, out, *this, later * slice_depth, Cycle{later});
    }
}

void SyncBridge::list_held(std::vector<ByteRange>& held) const {
    if (later_stages_) {
        later_stages_->list_held(held);
    }
}

void SyncBridge::on_reset(Loss cause) {
    relay_.reset();
    if (later_stages_) {
        lose_all(later_stages_->reset(), cause);
    }
}

Cycle SyncBridge::tick(Cycle cycle) {
    if (later_stages_) {
        const Cycle for_input = later_stages_->tick_input(cycle);
        return std::min(for_input, later_stages_->tick_output(cycle));
    }
    relay_.pass_requests();
    if (const Beat* beat = in.front(); beat != nullptr && out.can_send()) {
        out.send(*beat);
        in.pop();
    }
    if (relay_.input_flushed()) {
        relay_.acknowledge_flush();
    }
    return in.empty() || out.waiting() ? asleep : cycle + one_cycle;
}

}  // namespace tracefab
