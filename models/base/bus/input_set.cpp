#include "tracefab/base/bus/input_set.hpp"

namespace tracefab {

void InputSet::add(unsigned count, Clocked& owner) {
    for (unsigned number = 0; number < count; ++number) {
        ports_.push_back(std::make_unique<AtbInput>(("in" + std::to_string(number)).c_str(), owner));
        ports_.back()->mark_in(marks_, port_bit(number));
    }
}

InputSet::Turn InputSet::contest(PortSet open, Cycle edge) const {
    PortSet valid = 0;
    for (; open != 0; open &= open - 1) {
        AtbInput& port = *ports_[lowest_port(open)];
        while (port.empty() && port.next_due() <= edge) {
            if (!port.pull({})) {
                return {};
            }
        }
        valid |= port.next_due() <= edge ? open & -open : 0;
    }
    return {edge, valid, edge};
}

}  // namespace tracefab
