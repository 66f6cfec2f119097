#pragma once

#include "tracefab/links/atb_crossing.hpp"

namespace tracefab {

struct AsyncBridgeParams {
    unsigned depth = 8;
    unsigned synchronizer_stages = 2;
    unsigned width = 32;

    static ParameterTable<AsyncBridgeParams> table();
};

/// Carries an ATB from one clock to another.
class AsyncBridge final : public Component {
    ClockedSide output_side_;

public:
    AsyncBridge(const sc_core::sc_module_name& name, const AsyncBridgeParams& params, ClockDomain& input_clock,
                ClockDomain& output_clock);

    AtbInput in{"in", *this};
    AtbOutput out{"out", output_side_};

    void list_held(std::vector<ByteRange>& held) const override { crossing_.list_held(held); }

private:
    Cycle tick(Cycle cycle) override { return crossing_.tick_input(cycle); }
    void on_reset(Loss cause) override { lose_all(crossing_.reset(), cause); }

    AtbCrossing crossing_;
};

}  // namespace tracefab
