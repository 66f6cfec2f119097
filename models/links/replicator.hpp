#pragma once

#include <array>
#include <optional>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/bus/port_set.hpp"
#include "tracefab/base/registers/integration.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/links/replicator_registers.hpp"

namespace tracefab {

struct ReplicatorParams {
    bool programmable = true;
    unsigned width = 32;
    bool resets_without_clock = false;
    bool loses_context = false;  ///< What firmware tells the driver.

    static ParameterTable<ReplicatorParams> table();
};

/// Copies one ATB to two.
class Replicator final : public Batched, private ClockWatcher {
public:
    Replicator(const sc_core::sc_module_name& name, const ReplicatorParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    AtbOutput& output(unsigned number) { return outputs_.at(number); }

    RegisterFile* registers() override { return registers_ ? &*registers_ : nullptr; }
    void list_counters(std::vector<Counter>& counters) const override;

private:
    void end_of_elaboration() override;
    void on_reset(Loss cause) override;
    void after_clock_change() override;
    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    void forward(Cycle first, Cycle last);
    Cycle next_edge() const;
    const AtbOutput* main_output() const override;
    /// The outputs that take any ID.
    PortSet open_outputs() const;
    PortSet takers_of(TraceId id) const;
    /// What all outputs that take any ID have promised.
    Promise promise(Cycle last) const;
    /// Offers beats to the outputs that have yet to take them. Returns whether it could then take any from its input.
    bool distribute(Beats& beats, Cycle last);
    bool discard(Beats& beats);
    /// Returns whether there is more to do on the next edge.
    bool serve_flushes();
    void pass_sync_requests();

    std::array<AtbOutput, replicator::outputs> outputs_{{{"out0", *this}, {"out1", *this}}};
    std::optional<RegisterFile> registers_;
    std::optional<AtbIntegration> integration_;
    bool resets_without_clock_;
    bool had_clock_ = true;
    PortSet connected_ = 0;
    PortSet served_ = 0;    ///< The outputs that have taken the oldest beat.
    Cycle served_at_;       ///< The last edge on which one did.
    PortSet flushing_ = 0;  ///< The outputs that the flush in progress will answer.
    std::uint64_t filtered_bytes_ = 0;
};

}  // namespace tracefab
