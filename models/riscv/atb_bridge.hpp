#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/riscv/atb_bridge_registers.hpp"
#include "tracefab/riscv/link_control.hpp"
#include "tracefab/riscv/link_fifo.hpp"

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
    Cycle tick(Cycle cycle) override;
    [[gnu::noinline]] Cycle tick_with_requests(Cycle cycle);
    void pass_requests();
    /// These two return whether a beat moved.
    bool take_beat();
    bool send_beat();
    bool has_beat() const { return fifo_.size() >= out_bytes_ || (!fifo_.empty() && sends_partial_beat()); }
    /// A beat names the bytes of one encoder, so the next encoder's end it too.
    bool sends_partial_beat() const { return !is_open() || input_flushed() || fifo_.names().size() > 1; }
    /// Whether a flush now waits only for the FIFO.
    bool input_flushed() const { return (flushing_ || is_closing()) && (!is_open() || in.flushed()); }
    TraceId programmed_id() const;

    bool holds_trace() const override { return !fifo_.empty() || (is_open() && !in.empty()); }
    void start() override { id_ = programmed_id(); }
    void reset() override;
    void control_written(bool stays_enabled) override;

    std::uint32_t out_bytes_;
    LinkFifo fifo_;
    MessageGate gate_;
    TraceId id_{};
    bool flushing_ = false;  ///< For a request from the output.

    std::uint32_t peak_bytes_ = 0;
    std::uint64_t partial_beats_ = 0;
    std::uint64_t discarded_bytes_ = 0;
    std::uint64_t flushes_ = 0;
};

}  // namespace tracefab
