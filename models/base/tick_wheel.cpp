#include "tracefab/base/tick_wheel.hpp"

#include <algorithm>

namespace tracefab {

void TickWheel::add_later(unsigned part, Cycle cycle) {
    later[part] = std::min(later[part], cycle);
    first_later = std::min(first_later, cycle);
}

void TickWheel::bring_forward(Cycle cycle) {
    first_later = Cycle::never();
    for (Parts rest = members; rest != 0; rest &= rest - 1) {
        const int part = std::countr_zero(rest);
        if (later[part] == cycle) {
            later[part] = Cycle::never();
            add_soon(Parts{1} << part, cycle);
        }
        first_later = std::min(first_later, later[part]);
    }
}

}  // namespace tracefab
