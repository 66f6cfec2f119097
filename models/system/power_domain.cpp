#include "tracefab/system/power_domain.hpp"

namespace tracefab {

ParameterTable<PowerDomainParams> PowerDomainParams::table() {
    using P = PowerDomainParams;
    static constexpr std::array<std::string_view, 2> accesses{"error", "hang"};
    static constexpr std::array<std::string_view, 2> inputs{"stall", "discard"};
    static constexpr std::array<std::string_view, 2> flushes{"acknowledge", "ignore"};
    static constexpr std::array entries{
        parameter<P, &P::apb>(
            choice_info("apb", accesses, "What an access to a part's registers gets while it is off")),
        parameter<P, &P::atb_in>(choice_info("atb_in", inputs, "What becomes of trace that then reaches a part")),
        parameter<P, &P::atb_flush>(choice_info("atb_flush", flushes, "What becomes of a flush that then reaches one")),
        parameter<P, &P::starts_on>(documented(switch_info("starts_on", "Whether firmware has switched it on"))),
        parameter<P, &P::runtime_pm>(documented(switch_info(
            "runtime_pm", "Linux has it on only while it uses one of the parts, as for a node with power-domains"))),
    };
    return entries;
}

PowerDomain::PowerDomain(const sc_core::sc_module_name& name, const PowerDomainParams& params, ClockDomain& clock)
    : Component(name, clock, Sway::Fabric),
      towards_parts_{.apb = checked(this->name(), params).apb,
                     .atb_in = params.atb_in,
                     .atb_flush = params.atb_flush,
                     .reason = std::string("its power domain ") + this->name() + " is off"},
      starts_on_(params.starts_on) {}

void PowerDomain::set_power(bool is_on) {
    if (std::exchange(has_power_, is_on) == is_on) {
        return;
    }
    power_downs_ += is_on ? 0 : 1;
    for (Component* part : parts_) {
        if (is_on) {
            part->power_up();
        } else {
            part->power_down(towards_parts_);
        }
    }
}

void PowerDomain::on_reset(Loss /*cause*/) {
    std::ranges::for_each(parts_, &Component::reset);
    set_power(starts_on_);
}

void PowerDomain::list_counters(std::vector<Counter>& counters) const {
    counters.push_back({"power_downs", power_downs_, "Times that it was switched off"});
}

}  // namespace tracefab
