#include "platform/device_tree/frequencies.hpp"

#include <algorithm>

namespace tracefab::dt {
namespace {

/// The first rate of the property, which has one cell or two; 0 if there is none.
std::uint64_t hertz_in(const Node& node, std::string_view property) {
    const Cells cells = node.cells(property);
    return number_in(std::span(cells).first(std::min<std::size_t>(cells.size(), 2)));
}

std::optional<Frequency> unless_zero(std::uint64_t hertz) {
    return hertz != 0 ? std::optional(Frequency{hertz}) : std::nullopt;
}

}  // namespace

std::optional<Frequency> highest_frequency(const Node& cpu) {
    std::uint64_t highest = 0;
    if (const Cells tables = cpu.cells("operating-points-v2"); !tables.empty()) {
        for (const Node* point : cpu.resolve(Phandle{tables.front()}, "operating-points-v2").children) {
            highest = std::max(highest, point->is_okay() ? hertz_in(*point, "opp-hz") : 0);
        }
    }
    const Cells kilohertz_and_microvolts = cpu.cells("operating-points");
    for (std::size_t index = 0; index < kilohertz_and_microvolts.size(); index += 2) {
        highest = std::max(highest, std::uint64_t{kilohertz_and_microvolts[index]} * 1000);
    }
    return unless_zero(highest != 0 ? highest : hertz_in(cpu, "clock-frequency"));
}

std::optional<Frequency> fixed_frequency(const Node& device, std::string_view clock_name) {
    const Cells specifiers = device.cells("clocks");
    std::size_t index = 0;
    for (const std::string_view name : device.strings("clock-names")) {
        if (index >= specifiers.size()) {
            break;
        }
        const Node& provider = device.resolve(Phandle{specifiers[index]}, "clocks");
        if (name == clock_name && provider.first_string("compatible") == "fixed-clock") {
            return unless_zero(hertz_in(provider, "clock-frequency"));
        }
        index += std::size_t{1} + provider.cell("#clock-cells").value_or(0);
    }
    return std::nullopt;
}

}  // namespace tracefab::dt
