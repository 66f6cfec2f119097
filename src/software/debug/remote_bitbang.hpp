#pragma once

#include "software/debug/conversation.hpp"
#include "software/debug/jtag_tap.hpp"

namespace tracefab::debug {

/// OpenOCD's remote_bitbang protocol, in which each letter sets or reads the pins of a JTAG probe.
class RemoteBitbang final : public Conversation {
public:
    /// `tck_period` passes with each rising edge of TCK.
    RemoteBitbang(Target& target, DebugPort& port, Time tck_period)
        : target_(target), tap_(port), tck_period_(tck_period) {}

    bool take(std::uint8_t byte, Bytes& reply) override;

private:
    void set_pins(std::uint32_t pins);
    void set_resets(std::uint32_t resets);

    Target& target_;
    JtagTap tap_;
    Time tck_period_;
    bool tck_ = false;
    bool is_held_in_reset_ = false;
};

}  // namespace tracefab::debug
