#include "report/html/fabric_layout.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace tracefab::html {
namespace {

constexpr std::size_t most_in_a_column = 12;
constexpr std::size_t most_notable = 4;

/// By component. Each is after all that feed it, and then as near as it can be to what it feeds.
std::map<std::size_t, std::size_t> columns_of(std::span<const LinkLoad> links) {
    std::map<std::size_t, std::size_t> columns;
    for (bool has_moved = true; std::exchange(has_moved, false);) {
        for (const LinkLoad& link : links) {
            if (const std::size_t least = columns[link.from] + 1; columns[link.to] < least) {
                columns[link.to] = least;
                has_moved = true;
            }
        }
    }
    for (bool has_moved = true; std::exchange(has_moved, false);) {
        std::map<std::size_t, std::size_t> room;
        for (const LinkLoad& link : links) {
            std::size_t& most = room.try_emplace(link.from, SIZE_MAX).first->second;
            most = std::min(most, columns[link.to] - 1);
        }
        for (const auto& [component, most] : room) {
            has_moved = std::exchange(columns[component], most) != most || has_moved;
        }
    }
    return columns;
}

/// Returns each component's node. Those of a crowded column share one if they are of a type and feed the same node, or,
/// if that still leaves too many, if they are of a type.
std::map<std::size_t, std::size_t> make_nodes(const PlatformDescription& platform, std::span<const LinkLoad> links,
                                              std::set<std::size_t> notable, FabricLayout& layout) {
    constexpr std::size_t any = SIZE_MAX;
    notable.erase(std::next(notable.begin(), static_cast<std::ptrdiff_t>(std::min(notable.size(), most_notable))),
                  notable.end());
    std::map<std::size_t, std::vector<std::size_t>, std::greater<>> by_column;
    for (const auto& [component, column] : columns_of(links)) {
        by_column[column].push_back(component);
    }
    std::map<std::size_t, std::size_t> nodes;
    const auto node_fed_by = [&](std::size_t component) {
        const std::vector<Connection>& outputs = platform.components[component].outputs;
        return outputs.empty() ? any : nodes.at(outputs.front().target);
    };
    for (const auto& [column, members] : by_column) {
        std::set<std::size_t> fed;
        std::ranges::transform(members, std::inserter(fed, fed.end()), node_fed_by);
        std::map<std::tuple<std::size_t, std::string_view, std::size_t>, std::size_t> groups;
        for (const std::size_t component : members) {
            const bool is_alone = members.size() <= most_in_a_column || notable.contains(component);
            const auto [group, is_new] =
                groups.try_emplace({is_alone ? component : any, platform.components[component].type->name,
                                    fed.size() <= most_in_a_column ? node_fed_by(component) : any},
                                   layout.nodes.size());
            if (is_new) {
                layout.nodes.push_back({.column = column});
            }
            layout.nodes[group->second].components.push_back(component);
            nodes[component] = group->second;
        }
    }
    return nodes;
}

/// Gives each source the next row, going upstream from the ends, so that the edges of a tree never cross.
class RowFinder {
public:
    explicit RowFinder(FabricLayout& layout) : layout_(layout), feeders_(layout.nodes.size()) {
        for (const FabricLayout::Edge& edge : layout.edges) {
            feeders_[edge.to].push_back(edge.from);
        }
    }

    double place(std::size_t index) {
        FabricLayout::Node& node = layout_.nodes[index];
        if (!placed_.insert(index).second) {
            return node.row;
        }
        double sum = 0;
        for (const std::size_t feeder : feeders_[index]) {
            sum += place(feeder);
        }
        const double wanted =
            feeders_[index].empty() ? next_source_row_ : sum / static_cast<double>(feeders_[index].size());
        double& first_free = first_free_rows_[node.column];
        node.row = std::max(wanted, first_free);
        first_free = node.row + 1;
        next_source_row_ = feeders_[index].empty() ? first_free : next_source_row_;
        return node.row;
    }

private:
    FabricLayout& layout_;
    std::vector<std::vector<std::size_t>> feeders_;
    std::set<std::size_t> placed_;
    std::map<std::size_t, double> first_free_rows_;  ///< By column.
    double next_source_row_ = 0;
};

}  // namespace

FabricLayout lay_out(const PlatformDescription& platform, std::span<const LinkLoad> links,
                     const std::set<std::size_t>& notable) {
    FabricLayout layout;
    const std::map<std::size_t, std::size_t> nodes = make_nodes(platform, links, notable, layout);
    std::map<std::pair<std::size_t, std::size_t>, std::vector<const LinkLoad*>> bundles;
    for (const LinkLoad& link : links) {
        bundles[{nodes.at(link.from), nodes.at(link.to)}].push_back(&link);
    }
    for (auto& [ends, bundle] : bundles) {
        layout.edges.push_back({ends.first, ends.second, std::move(bundle)});
    }
    RowFinder rows(layout);
    for (std::size_t node = 0; node < layout.nodes.size(); ++node) {
        rows.place(node);
    }
    return layout;
}

}  // namespace tracefab::html
