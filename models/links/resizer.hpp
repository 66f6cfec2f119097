#pragma once

#include "tracefab/links/request_relay.hpp"

namespace tracefab {

struct ResizerParams {
    unsigned in_width = 32;
    unsigned out_width = 32;
    Time max_wait{};

    static ParameterTable<ResizerParams> table();
};

/// Joins ATBs of two widths on one clock: an upsizer or a downsizer.
class Resizer final : public Component {
public:
    Resizer(const sc_core::sc_module_name& name, const ResizerParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    AtbOutput out{"out", *this};

    void list_held(std::vector<ByteRange>& held) const override;

private:
    Cycle tick(Cycle cycle) override;
    bool word_can_take(const Beat& beat) const;
    void add_to_word(const Beat& beat, Cycle cycle);
    void close_word() { closed_ = word_.size() != 0; }
    /// Sends as much of the word as the output carries, if it is closed. Returns whether a beat went.
    bool send_from_word();

    std::uint32_t in_bytes_;
    std::uint32_t out_bytes_;
    Cycle max_wait_;
    RequestRelay relay_{in, out};
    Beat word_;                         ///< What is being gathered, or is left to send.
    bool closed_ = false;               ///< The word takes no more, and waits to be sent.
    Cycle closes_at_ = Cycle::never();  ///< When an open word stops waiting for more.
};

}  // namespace tracefab
