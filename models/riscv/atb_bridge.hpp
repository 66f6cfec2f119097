#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/base/bus/link_fifo.hpp"
#include "tracefab/riscv/atb_bridge_registers.hpp"
#include "tracefab/riscv/link_control.hpp"

namespace tracefab {

struct RvAtbBridgeParams {
    unsigned in_width = 64;
    unsigned out_width = 32;
    std::uint32_t fifo_size = 64;

    static ParameterTable<RvAtbBridgeParams> table();
};

/// Packs RISC-V trace messages into the beats of an ATB, under one ID.
///
/// On each edge one beat may enter the FIFO, and then one may leave it.
class RvAtbBridge final : public RvControlled {
public:
    RvAtbBridge(const sc_core::sc_module_name& name, const RvAtbBridgeParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    AtbOutput out{"out", *this};

    void list_counters(std::vector<Counter>& counters) const override;
    void list_held(std::vector<ByteRange>& held) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    Cycle next_edge() const;
    Promise promise() const;
    void pass_requests();
    bool keeps_input() const { return is_open() && !gate_.drops_rest(); }
    /// Later trace waits while a flush empties the FIFO, so that the flush has an end.
    bool holds_input_back() const { return is_open() && input_flushed(); }
    void discard_beat();
    /// Takes beats for as long as it has room, and sends what is due before each. Returns whether it took any.
    bool take(Beats& beats, Cycle first, Cycle last);
    template <class Timer>
    bool pack(Timer& timer, Beats& beats, Cycle first);
    /// Sends what is due on the edges from `first` and before `end`.
    void send(Cycle first, Cycle end);
    /// Cuts beats of at least `least` from `level` bytes. Returns whether it is known what leaves before `end`.
    template <class Timer>
    bool send_before(Timer& timer, std::uint32_t& level, std::uint32_t least, Cycle wanted, Cycle end);
    void finish(std::uint32_t sent);
    std::uint32_t least_beat() const { return sends_partial_beat() ? 1 : out_bytes_; }
    /// A beat names the bytes of one encoder, so those of the next must wait.
    std::uint32_t sendable() const { return fifo_.empty() ? 0 : fifo_.names().front().size; }
    bool has_beat() const { return fifo_.size() >= out_bytes_ || (!fifo_.empty() && sends_partial_beat()); }
    /// A beat names the bytes of one encoder, so the next encoder's end it too.
    bool sends_partial_beat() const { return !is_open() || input_flushed() || fifo_.names().size() > 1; }
    /// Whether a flush now waits only for the FIFO.
    bool input_flushed() const { return (flushing_ || is_closing()) && (!is_open() || in.flushed()); }
    TraceId programmed_id() const;

    bool holds_trace() const override { return !fifo_.empty() || (is_open() && !in.empty()); }
    void start() override;
    void deactivate(Loss cause) override;
    void on_reset(Loss cause) override;
    void control_written(bool stays_enabled) override;

    std::uint32_t in_bytes_;
    std::uint32_t out_bytes_;
    LinkFifo fifo_;
    MessageGate gate_;
    TraceId id_{};
    Cycle has_beat_from_;
    bool flushing_ = false;  ///< For a request from the output.

    std::uint32_t peak_bytes_ = 0;
    std::uint64_t partial_beats_ = 0;
    std::uint64_t discarded_bytes_ = 0;
    std::uint64_t flushes_ = 0;
};

}  // namespace tracefab
