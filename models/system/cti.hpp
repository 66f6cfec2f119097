#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "tracefab/base/bus/port_set.hpp"
#include "tracefab/base/bus/triggers.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/system/cti_registers.hpp"

namespace tracefab {

struct CtiParams {
    std::uint32_t part = cti::part;

    static ParameterTable<CtiParams> table();
};

/// A cross trigger interface: its trigger inputs raise channels, and channels raise its trigger outputs.
/// Either takes one edge, and so does a channel's way through the matrix to another CTI.
class Cti final : public Component {
public:
    Cti(const sc_core::sc_module_name& name, const CtiParams& params, ClockDomain& clock);

    TriggerInput& input(unsigned number) { return inputs_.at(number); }
    TriggerOutput& output(unsigned number) { return outputs_.at(number); }

    /// The cross trigger matrix: each of these gets the channels of all the others.
    static void join_in_matrix(std::span<Cti* const> all);

    RegisterFile* registers() override { return &registers_; }
    void list_counters(std::vector<Counter>& counters) const override;

private:
    Cycle tick(Cycle cycle) override;
    void add_pins();
    void on_reset(Loss /*cause*/) override {
        pulsed_channels_ = sent_channels_ = raised_triggers_ = unacknowledged_ = 0;
    }
    void add_control_registers();
    void watch_sources();
    void add_status_registers();
    PortSet channels_raised_by(PortSet triggers) const;
    PortSet triggers_raised_by(PortSet channels) const;
    PortSet trigger_levels() const;
    PortSet channel_levels() const;

    RegisterFile registers_{*this};
    TriggerInterface interface_{*this};
    std::deque<TriggerInput> inputs_;
    std::deque<TriggerOutput> outputs_;
    std::deque<TriggerInput> from_matrix_;
    std::deque<TriggerOutput> to_matrix_;

    PortSet pulsed_channels_ = 0;  ///< For the next edge.
    PortSet sent_channels_ = 0;
    PortSet raised_triggers_ = 0;
    PortSet unacknowledged_ = 0;
    std::uint64_t triggers_ = 0;
};

}  // namespace tracefab
