#pragma once

#include <deque>
#include <vector>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/power/outage.hpp"

namespace tracefab {

/// The clamps round a component that is off. They take its ticks, and answer its ATB ports in its place.
class Isolation {
public:
    explicit Isolation(Component& component);

    void begin();
    void end();

private:
    /// The ports on one of the component's clocks.
    struct Side {
        Side(Isolation& isolation, Clocked& clocked);

        Clocked& owner;
        std::vector<AtbInput*> inputs;
        std::vector<AtbOutput*> outputs;
        Cycle wakes_that_counted;
        ClockedSide stand_in;
    };

    Side& side_of(Clocked& owner);
    Cycle tick(Side& side, Cycle cycle);

    Component& component_;
    std::deque<Side> sides_;
};

}  // namespace tracefab
