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
class Resizer final : public Batched {
public:
    Resizer(const sc_core::sc_module_name& name, const ResizerParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    AtbOutput out{"out", *this};

    void list_held(std::vector<ByteRange>& held) const override;

private:
    Cycle step(Cycle cycle) override;
    void on_reset(Loss cause) override;
    Cycle advance(Cycle first, Cycle last) override;
    Cycle next_edge() const;
    Promise promise() const;
    /// Sees to the next beats that belong together. Returns whether it took any.
    bool move(Cycle first, Cycle last);
    /// Sends what it can of the word, which is closed.
    void send_word(Cycle first, Cycle last);
    /// Sends the word's `held` bytes from an edge on. If some must wait, it closes the word and returns false.
    template <class Timer>
    bool send(Timer& timer, std::uint32_t& held, Cycle from);
    /// Takes beats that go on from the word, and sends each word that they complete. Returns whether it took any.
    template <class Timer>
    bool gather(Timer& timer, Beats& beats, Cycle last);
    void finish(std::uint32_t held);
    bool is_closed() const { return closed_at_ != Cycle::never(); }
    bool is_open() const { return word_.size != 0 && !is_closed(); }

    std::uint32_t in_bytes_;
    std::uint32_t out_bytes_;
    Cycle max_wait_;
    RequestRelay relay_{in, out};
    /// What is being gathered, or is left to send.
    ByteRange word_;
    TraceId id_{};
    RowQueue<std::uint8_t> bytes_;
    Cycle closes_at_ = max_wait_;       ///< When an open word stops waiting for more.
    Cycle closed_at_ = Cycle::never();  ///< From then on, the word takes no more and waits to be sent.
};

}  // namespace tracefab
