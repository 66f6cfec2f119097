#include "platform/device_tree/cpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "platform/description/load.hpp"
#include "platform/device_tree/frequencies.hpp"

namespace tracefab::dt {
namespace {

/// A disabled CPU is only waiting to be started.
bool is_working_cpu(const Node& node) {
    return (node.base_name() == "cpu" || node.first_string("device_type") == "cpu") &&
           !node.first_string("status").starts_with("fail");
}

std::string_view isa_of_node(const Node& node) {
    const std::string_view stated = node.first_string(node.has("riscv,isa-base") ? "riscv,isa-base" : "riscv,isa");
    if (stated.starts_with("rv32")) {
        return "rv32";
    }
    return !stated.empty() || std::ranges::count(node.strings("compatible"), "riscv") != 0 ? "rv64" : "aarch64";
}

CpuNode read_cpu(const Node& node) {
    const Cells reg = node.cells("reg");
    if (reg.empty()) {
        throw node.error("this CPU has no reg; give it the affinity fields of its MPIDR");
    }
    const std::string_view compatible = node.first_string("compatible");
    return {.node = &node,
            .affinity = number_in(reg),
            .core = compatible.substr(compatible.find(',') + 1),
            .capacity = node.cell("capacity-dmips-mhz").value_or(0),
            .frequency = highest_frequency(node),
            .isa = isa_of_node(node)};
}

}  // namespace

std::string_view nearest_core(const CpuNode& cpu, std::span<const CpuNode> cpus) {
    // By the start of their names. A Kryo from 300 on is derived from the Cortex-A55 and a larger core.
    static constexpr auto of_armv8_2 =
        std::to_array<std::string_view>({"cortex-a65", "cortex-a75", "cortex-a76", "cortex-a77", "cortex-a78",
                                         "cortex-x", "neoverse-", "kryo3", "kryo4", "kryo5", "kryo6"});
    if (std::ranges::none_of(of_armv8_2, [&cpu](std::string_view start) { return cpu.core.starts_with(start); })) {
        return "cortex-a72";  // It cannot be stalled, which is the harder case.
    }
    const auto [least, most] = std::ranges::minmax(cpus, {}, &CpuNode::capacity);
    const bool is_little =
        cpu.core.starts_with("kryo") && cpu.capacity == least.capacity && cpu.capacity < most.capacity;
    return is_little ? "cortex-a55" : "cortex-a76";
}

std::vector<CpuNode> read_cpus(const Tree& tree) {
    std::vector<CpuNode> cpus;
    const Node* list = tree.root().child("cpus");
    if (list == nullptr) {
        return cpus;
    }
    for (const Node* node : list->children) {
        if (is_working_cpu(*node)) {
            cpus.push_back(read_cpu(*node));
        }
        if (cpus.size() > max_components) {
            throw node->error(fmt::format("too many CPUs; the limit is {}", max_components));
        }
    }
    std::stable_partition(cpus.begin(), cpus.end(),
                          [&](const CpuNode& cpu) { return cpu.affinity == tree.boot_cpu(); });
    return cpus;
}

}  // namespace tracefab::dt
