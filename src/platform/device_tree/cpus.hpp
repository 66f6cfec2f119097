// The CPUs of a device tree, in the order in which Linux numbers them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "platform/device_tree/tree.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::dt {

struct CpuNode {
    const Node* node = nullptr;
    std::uint64_t affinity = 0;
    std::string_view core;               ///< Its compatible string without the vendor, such as "cortex-a53".
    std::uint32_t capacity = 0;          ///< Beside that of the others; zero if the tree does not say.
    std::optional<Frequency> frequency;  ///< The highest that the tree gives.
    std::string_view isa;                ///< As a platform names it, if it can.
};

/// The `core` of an etm4 that is most like this one of the `cpus`, for a core that is not modelled.
std::string_view nearest_core(const CpuNode& cpu, std::span<const CpuNode> cpus);

/// The one that boots, then the others in the tree's order.
std::vector<CpuNode> read_cpus(const Tree& tree);

}  // namespace tracefab::dt
