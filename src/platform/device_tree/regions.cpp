#include "platform/device_tree/regions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace tracefab::dt {
namespace {

/// Linux lets a bus inherit its counts, and takes 1 for a root that has none.
std::uint32_t cell_count(const Node& bus, std::string_view property) {
    constexpr std::uint32_t most = 4;
    const std::optional<std::uint32_t> count = bus.cell(property);
    if (!count) {
        return bus.parent != nullptr ? cell_count(*bus.parent, property) : 1;
    }
    if (*count > most) {
        throw bus.error(fmt::format("{} is {}; it should be at most {}", property, *count, most));
    }
    return *count;
}

std::uint32_t address_cells(const Node& bus) {
    return cell_count(bus, "#address-cells");
}

std::uint32_t size_cells(const Node& bus) {
    return cell_count(bus, "#size-cells");
}

/// The property as rows of numbers, where each column has so many cells.
std::vector<std::vector<std::uint64_t>> rows_of(const Node& node, std::string_view property, const Cells& columns) {
    const Cells cells = node.cells(property);
    const std::size_t width = std::accumulate(columns.begin(), columns.end(), std::size_t{0});
    if (!cells.empty() && (width == 0 || cells.size() % width != 0)) {
        throw node.error(fmt::format("{} has {} cells, but #address-cells and #size-cells ask for entries of {}",
                                     property, cells.size(), width));
    }
    std::vector<std::vector<std::uint64_t>> rows;
    for (std::span rest(cells); !rest.empty();) {
        std::vector<std::uint64_t>& row = rows.emplace_back();
        for (const std::uint32_t count : columns) {
            row.push_back(number_in(rest.first(count)));
            rest = rest.subspan(count);
        }
    }
    return rows;
}

std::optional<Address> translated(Address address, const Node& bus) {
    if (bus.parent == nullptr) {
        return address;
    }
    const auto windows = rows_of(bus, "ranges", {address_cells(bus), address_cells(*bus.parent), size_cells(bus)});
    if (bus.has("ranges") && windows.empty()) {
        return translated(address, *bus.parent);
    }
    for (const std::vector<std::uint64_t>& window : windows) {
        if (const Region inside{Address{window[0]}, window[2]}; inside.contains(address)) {
            return translated(Address{window[1]} + (address - inside.base), *bus.parent);
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<Region> regions_of(const Node& node) {
    std::vector<Region> regions;
    if (const Node* bus = node.parent) {
        for (const std::vector<std::uint64_t>& entry : rows_of(node, "reg", {address_cells(*bus), size_cells(*bus)})) {
            regions.push_back({Address{entry[0]}, entry[1]});
        }
    }
    return regions;
}

std::optional<Region> region_named(const Node& node, std::string_view name) {
    const std::vector<Region> regions = regions_of(node);
    const std::vector<std::string_view> names = node.strings("reg-names");
    const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    const std::optional<Address> base =
        index < std::min(names.size(), regions.size()) ? translated(regions[index].base, *node.parent) : std::nullopt;
    return base ? std::optional(Region{*base, regions[index].size}) : std::nullopt;
}

std::optional<Address> base_of(const Node& node) {
    const std::vector<Region> regions = regions_of(node);
    return regions.empty() ? std::nullopt : translated(regions.front().base, *node.parent);
}

}  // namespace tracefab::dt
