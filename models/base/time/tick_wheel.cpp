#include "tracefab/base/time/tick_wheel.hpp"

#include <algorithm>

namespace tracefab {

void TickWheel::add_later(unsigned part, Cycle cycle) {
    later[part] = std::min(later[part], cycle);
    first_later = std::min(first_later, cycle);
}

void TickWheel::bring_forward(Cycle cycle) {
    // Whose turn it is cannot be predicted, so this is written to need no branch.
    std::uint64_t first = Cycle::never().count();
    Parts due = 0;
    for (Parts rest = members; rest != 0; rest &= rest - 1) {
        const int part = std::countr_zero(rest);
        const std::uint64_t all_if_due = -static_cast<std::uint64_t>(later[part] == cycle);
        due |= rest & -rest & all_if_due;
        later[part] = Cycle{later[part].count() | all_if_due};
        first = std::min(first, later[part].count());
    }
    first_later = Cycle{first};
    add_soon(due, cycle);
}

}  // namespace tracefab
