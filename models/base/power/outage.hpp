#pragma once

#include <cstdint>
#include <string>

#include "tracefab/base/ledger/loss.hpp"

namespace tracefab {

/// What the buses do towards a component that is off. A chip's designers choose each of these.
struct Outage {
    enum class Apb : std::uint8_t { Error, Hang };
    enum class AtbIn : std::uint8_t { Stall, Discard };
    enum class AtbFlush : std::uint8_t { Acknowledge, Ignore };

    Apb apb = Apb::Error;
    AtbIn atb_in = AtbIn::Stall;
    AtbFlush atb_flush = AtbFlush::Acknowledge;

    /// Only its core is off, so the registers that lie in the debug domain still answer.
    bool spares_management = false;
    Loss loss = Loss::PowerDown;
    std::string reason = "it is off";  ///< A clause, for messages.
};

}  // namespace tracefab
