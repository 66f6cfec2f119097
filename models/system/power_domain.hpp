#pragma once

#include <vector>

#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab {

struct PowerDomainParams {
    Outage::Apb apb = Outage::Apb::Error;
    Outage::AtbIn atb_in = Outage::AtbIn::Stall;
    Outage::AtbFlush atb_flush = Outage::AtbFlush::Acknowledge;
    bool starts_on = true;
    bool runtime_pm = false;  ///< What firmware tells the driver.

    static ParameterTable<PowerDomainParams> table();
};

/// Components that lose and regain their power together, at once.
class PowerDomain final : public Component {
public:
    PowerDomain(const sc_core::sc_module_name& name, const PowerDomainParams& params, ClockDomain& clock);

    void add(Component& part) { parts_.push_back(&part); }
    /// Call it from a process.
    void set_power(bool is_on);
    bool has_power() const { return has_power_; }

    std::string_view state_name() const override { return has_power_ ? "on" : "off"; }
    void list_counters(std::vector<Counter>& counters) const override;

private:
    Cycle tick(Cycle /*cycle*/) override { return asleep; }
    void start_of_simulation() override { set_power(starts_on_); }
    void on_reset(Loss cause) override;

    Outage towards_parts_;
    bool starts_on_;
    bool has_power_ = true;
    std::vector<Component*> parts_;
    std::uint64_t power_downs_ = 0;
};

}  // namespace tracefab
