#include "tracefab/base/clocked.hpp"

namespace tracefab {

Clocked::Clocked(ClockDomain& clock) : scheduler_(clock.scheduler()), clock_(clock) {
    wake();
}

Clocked::~Clocked() {
    scheduler_.cancel(*this);
}

void Clocked::take_due_tick() {
    scheduler_.cancel(*this);
    scheduler_.tick(*this);
}

}  // namespace tracefab
