// A node's `reg`, and how the CPUs see it through the `ranges` of the buses above.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "platform/device_tree/tree.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::dt {

struct Region {
    Address base{};
    std::uint64_t size = 0;

    bool contains(Address address) const { return address >= base && address - base < size; }
};

/// The entries of its `reg`, as its own bus addresses them.
std::vector<Region> regions_of(const Node& node);

/// Where its first entry begins, unless it has none or some bus does not map it.
std::optional<Address> base_of(const Node& node);

}  // namespace tracefab::dt
