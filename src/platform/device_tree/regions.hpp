// A node's `reg`, as the CPUs see it through the `ranges` of the buses above.
#pragma once

#include <cstdint>
#include <vector>

#include "platform/device_tree/tree.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::dt {

struct Region {
    Address base{};
    std::uint64_t size = 0;

    bool contains(Address address) const { return address >= base && address - base < size; }
};

/// Without the entries that some bus does not map.
std::vector<Region> regions_of(const Node& node);

}  // namespace tracefab::dt
