#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/base/bus/input_set.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/riscv/funnel_registers.hpp"
#include "tracefab/riscv/link_control.hpp"

namespace tracefab {

struct RvFunnelParams {
    unsigned inputs = 2;
    unsigned width = 64;
    bool timestamp_present = false;

    static ParameterTable<RvFunnelParams> table();
};

/// Merges several streams of RISC-V trace, a whole message from each in turn. A beat of ATB counts as a message.
class RvFunnel final : public RvControlled {
public:
    RvFunnel(const sc_core::sc_module_name& name, const RvFunnelParams& params, ClockDomain& clock);

    AtbInput& input(unsigned number) { return inputs_.at(number); }
    AtbOutput out{"out", *this};

    /// What the timestamp unit shows. Without a source, that is zero.
    void set_timestamp_source(const TimestampSource& source) { timestamp_source_ = &source; }

    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    struct Counts {
        std::uint64_t messages = 0;
        unsigned admitted = 0;  ///< Beats still held that arrived before the input was disabled.
    };

    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    void forward(Cycle first, Cycle last);
    Cycle next_edge() const;
    [[gnu::noinline]] void pass_requests();
    [[gnu::noinline]] void discard_at(PortSet ports);
    [[gnu::noinline]] void finish_flush();
    void count_admitted(unsigned number);
    PortSet open_inputs() const { return is_open() ? enabled_ : 0; }
    /// A message is passed or discarded whole, whatever changes after its first beat.
    PortSet passing() const { return (is_open() ? (enabled_ | draining_) & ~discarding_ : 0) | sending_; }

    void add_timestamp_unit();
    std::uint64_t timestamp() const;
    bool holds_trace() const override { return sending_ != 0 || (inputs_.holding() & passing()) != 0; }
    void deactivate(Loss /*cause*/) override { follow_disabled_inputs(); }
    void on_reset(Loss cause) override;
    void follow_disabled_inputs();

    InputSet inputs_;
    std::vector<Counts> counts_;
    const TimestampSource* timestamp_source_ = nullptr;
    PortSet enabled_ = 0;
    PortSet draining_ = 0;    ///< The disabled inputs that hold admitted beats.
    PortSet sending_ = 0;     ///< The input whose message is partly sent, if any.
    PortSet discarding_ = 0;  ///< Those whose message is partly discarded.
    PortSet had_turn_ = 0;    ///< The last winner and the inputs below it.
    PortSet unflushed_ = 0;
    bool flushing_ = false;  ///< For a request from the output.
    std::uint64_t discarded_bytes_ = 0;
};

}  // namespace tracefab
