#include "tracefab/base/time/clocked.hpp"

namespace tracefab {

Clocked::Clocked(ClockDomain& clock, Sway sway)
    : scheduler_(clock.scheduler()),
      clock_(clock),
      wheel_(clock.spare_wheel(sway)),
      bit_(TickWheel::Parts{1} << std::countr_one(wheel_.members)) {
    wheel_.members |= bit_;
    wheel_.parts[std::countr_zero(bit_)] = this;
    wake();
}

Clocked::~Clocked() {
    wheel_.members &= ~bit_;
    wheel_.later[std::countr_zero(bit_)] = Cycle::never();
    for (TickWheel::Parts& due : wheel_.soon) {
        due &= ~bit_;
    }
}

[[gnu::noinline, gnu::flatten]] void Clocked::wake_at(Cycle cycle) {
    if (!scheduler_.ticking_) {
        stir();
    }
    cycle = std::max(cycle, next_cycle());
    wanted_ = std::min(wanted_, cycle);
    if (cycle - clock_.cycle() < Cycle{TickWheel::size}) {
        wheel_.add_soon(bit_, cycle);
    } else {
        wheel_.add_later(std::countr_zero(bit_), cycle);
    }
    if (cycle < wheel_.next) {
        wheel_.next = cycle;
        wheel_.next_time = clock_.time_of(cycle);
        if (wheel_.sway != Sway::Fabric) {
            scheduler_.calm_until_ = {};
        }
        if (!wheel_.watched || !scheduler_.ticking_) {
            scheduler_.watch(wheel_);
        }
    }
}

void Clocked::hand_ticks_to(Clocked* stand_in) {
    wheel_.parts[std::countr_zero(bit_)] = stand_in != nullptr ? stand_in : this;
    asked_ = asleep;
    wake();
}

Cycle ClockedSide::tick(Cycle cycle) {
    return on_tick_(cycle);
}

}  // namespace tracefab
