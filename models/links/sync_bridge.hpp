#pragma once

#include <optional>

#include "tracefab/links/atb_crossing.hpp"
#include "tracefab/links/request_relay.hpp"

namespace tracefab {

struct SyncBridgeParams {
    unsigned stages = 1;
    unsigned width = 32;

    static ParameterTable<SyncBridgeParams> table();
};

/// A chain of register slices on one clock. Each holds two beats, and delays every signal by a cycle.
class SyncBridge final : public Component {
public:
    SyncBridge(const sc_core::sc_module_name& name, const SyncBridgeParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    AtbOutput out{"out", *this};

    void list_held(std::vector<ByteRange>& held) const override;

private:
    Cycle tick(Cycle cycle) override;
    void on_reset(Loss cause) override;

    RequestRelay relay_{in, out};
    std::optional<AtbCrossing> later_stages_;  ///< The first stage is the input's own slice.
};

}  // namespace tracefab
