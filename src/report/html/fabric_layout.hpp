// Where each component goes in the picture of a fabric.
#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <vector>

#include "platform/description/description.hpp"
#include "report/activity.hpp"

namespace tracefab::html {

struct FabricLayout {
    /// One component, or several of one type in a crowded column.
    struct Node {
        std::vector<std::size_t> components;
        std::size_t column = 0;
        double row = 0;
    };

    struct Edge {
        std::size_t from = 0;  ///< This and `to` are indexes of nodes.
        std::size_t to = 0;
        std::vector<const LinkLoad*> links;
    };

    std::vector<Node> nodes;  ///< Only what has a link, from the last column to the first.
    std::vector<Edge> edges;
};

/// Trace runs from left to right. The first few of `notable` keep a node of their own.
FabricLayout lay_out(const PlatformDescription& platform, std::span<const LinkLoad> links,
                     const std::set<std::size_t>& notable);

}  // namespace tracefab::html
