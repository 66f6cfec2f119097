#pragma once

#include <systemc>
#include <utility>
#include <vector>

#include "tracefab/base/component.hpp"

namespace tracefab {

/// Holds components in reset for as long as `resetn` is low. Meanwhile their buses behave as `outage` says.
class ResetPin : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = ResetPin;

    ResetPin(const sc_core::sc_module_name& name, std::vector<Component*> components, Outage outage = {})
        : sc_module(name), components_(std::move(components)), outage_(std::move(outage)) {
        outage_.loss = Loss::Reset;
        outage_.reason = "it is held in reset";
        SC_METHOD(follow);
        sensitive << resetn;
    }

    sc_core::sc_in<bool> resetn{"resetn"};

private:
    void follow() {
        for (Component* component : components_) {
            if (resetn.read()) {
                component->power_up();
            } else {
                component->power_down(outage_);
            }
        }
    }

    std::vector<Component*> components_;
    Outage outage_;
};

}  // namespace tracefab
