#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/base/bus/triggers.hpp"
#include "tracefab/base/component.hpp"

namespace tracefab::test {

/// Raises its output on the edges that it is given, and notes those on which it sees its input rise.
class TriggerProbe final : public Component {
    TriggerInterface interface_{*this};

public:
    using Component::Component;

    TriggerOutput out{"out", interface_, [this] { return is_high_; }};
    TriggerInput in{"in", interface_};
    Cycle high_from = Cycle::never();
    Cycle low_from = Cycle::never();
    std::vector<std::uint64_t> rises;

private:
    Cycle tick(Cycle cycle) override {
        is_high_ = cycle >= high_from && cycle < low_from;
        out.publish();
        if (in.take_rise()) {
            rises.push_back(cycle.count());
        }
        return cycle + one_cycle;
    }

    bool is_high_ = false;
};

}  // namespace tracefab::test
