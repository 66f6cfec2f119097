#pragma once

#include <bit>
#include <cstdint>

namespace tracefab {

/// A set of a component's inputs or outputs, one bit each.
using PortSet = std::uint32_t;

constexpr PortSet port_bit(unsigned port) {
    return PortSet{1} << port;
}

constexpr PortSet first_ports(unsigned count) {
    return port_bit(count) - 1;
}

constexpr unsigned lowest_port(PortSet ports) {
    return static_cast<unsigned>(std::countr_zero(ports));
}

/// Calls `visit` with each port's number, lowest first.
template <class Visit>
void for_each_port(PortSet ports, Visit&& visit) {
    for (; ports != 0; ports &= ports - 1) {
        visit(lowest_port(ports));
    }
}

}  // namespace tracefab
