#include "platform/device_tree/cpus.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/device_tree/frequencies.hpp"
#include "platform/load.hpp"

namespace tracefab::dt {
namespace {

/// A disabled CPU is only waiting to be started.
bool is_working_cpu(const Node& node) {
    return (node.base_name() == "cpu" || node.first_string("device_type") == "cpu") &&
           !node.first_string("status").starts_with("fail");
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
            .frequency = highest_frequency(node)};
}

}  // namespace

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
