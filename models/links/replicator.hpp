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

    static ParameterTable<ReplicatorParams> table();
};

/// Copies one ATB to two.
class Replicator final : public Component {
public:
    Replicator(const sc_core::sc_module_name& name, const ReplicatorParams& params, ClockDomain& clock);

    AtbInput in{"in", *this};
    AtbOutput& output(unsigned number) { return outputs_.at(number); }

    RegisterFile* registers() override { return registers_ ? &*registers_ : nullptr; }
    void list_counters(std::vector<Counter>& counters) const override;

private:
    void end_of_elaboration() override;
    Cycle tick(Cycle cycle) override;
    PortSet takers_of(TraceId id) const;
    /// Offers the beat to the outputs that have yet to take it. Returns whether none is left.
    bool distribute(const Beat& beat);
    /// Returns whether there is more to do on the next edge.
    bool serve_flushes();
    void pass_sync_requests();

    std::array<AtbOutput, replicator::outputs> outputs_{{{"out0", *this}, {"out1", *this}}};
    std::optional<RegisterFile> registers_;
    std::optional<AtbIntegration> integration_;
    PortSet connected_ = 0;
    PortSet served_ = 0;    ///< The outputs that have taken the oldest beat.
    PortSet flushing_ = 0;  ///< The outputs that the flush in progress will answer.
    std::uint64_t filtered_bytes_ = 0;
};

}  // namespace tracefab
