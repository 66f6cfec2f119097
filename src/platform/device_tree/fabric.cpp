#include "platform/device_tree/fabric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "platform/description/load.hpp"
#include "platform/device_tree/ports.hpp"
#include "platform/device_tree/regions.hpp"
#include "text/names.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab::dt {
namespace {

bool is_enabled(const Node& node) {
    return node.is_okay() && (node.parent == nullptr || is_enabled(*node.parent));
}

/// An ETR's port names a helper, and only a CATU is one that its trace passes through.
bool carries_trace(const Device& from, const Device& to) {
    return !from.type().is_etr() || to.has_role(Role::Translator);
}

class FabricReader {
public:
    FabricReader(ComponentTypes types, std::span<const CpuNode> cpus, bool include_disabled)
        : cpus_(cpus), include_disabled_(include_disabled), fabric_{types} {}

    Fabric read(const Tree& tree) && {
        for (const Node& node : tree.nodes()) {
            if (is_trace_device(node, fabric_.types)) {
                index_of(node);
            }
        }
        // Links add devices on the way.
        for (std::size_t index = 0; index < fabric_.devices.size(); ++index) {
            const bool is_unmodelled = fabric_.devices[index].binding.type == nullptr && !fabric_.devices[index].fault;
            noting_fault(index, [&] { follow_links(index); });
            if (Device& device = fabric_.devices[index]; is_unmodelled && device.fault) {
                device.outputs.clear();  // So nothing stands in for it.
                device.fault.reset();
            }
        }
        for (std::size_t index = 0; index < fabric_.devices.size(); ++index) {
            noting_fault(index, [&] { probe(fabric_.devices[index]); });
        }
        give_core_sinks();
        return std::move(fabric_);
    }

private:
    std::size_t index_of(const Node& node) {
        const auto [entry, is_new] = indices_.emplace(&node, fabric_.devices.size());
        if (is_new) {
            fabric_.devices.push_back({.node = &node});
            if (fabric_.devices.size() > max_components) {
                throw node.error(fmt::format("too many trace devices; the limit is {}", max_components));
            }
            noting_fault(entry->second, [&] { fabric_.devices.back().binding = binding_of(node, fabric_.types); });
        }
        return entry->second;
    }

    /// Too many devices are no fault of any one of them.
    void noting_fault(std::size_t index, const std::function<void()>& step) {
        try {
            step();
        } catch (const InputError& error) {
            if (fabric_.devices.size() > max_components) {
                throw;
            }
            Device& device = fabric_.devices[index];
            device.fault = device.fault.value_or(error);
        }
    }

    void follow_links(std::size_t index) {
        constexpr std::size_t most_endpoints = 64;
        const Node& node = *fabric_.devices[index].node;
        const std::vector<Endpoint> endpoints = endpoints_of(node);
        if (endpoints.size() > most_endpoints) {
            throw node.error(fmt::format("too many endpoints; the limit is {}", most_endpoints));
        }
        for (const Endpoint& endpoint : endpoints) {
            endpoint.is_input ? follow_input(index, endpoint) : follow_output(index, endpoint);
        }
    }

    /// As in Linux, only an output's link counts, so this may be wrong without harm.
    void follow_input(std::size_t index, const Endpoint& input) {
        fabric_.devices[index].inputs = std::max(fabric_.devices[index].inputs, std::size_t{input.port} + 1);
        // Not an optional: GCC 12 leaves out its initialisation if a call that throws was to assign it.
        const Node* feeder = nullptr;
        try {
            if (const std::optional<Endpoint> remote = remote_of(input)) {
                feeder = remote->device;
                check_named_back(index, input, *remote);
            }
        } catch (const InputError&) {
            fabric_.devices[index].warnings.push_back(
                fmt::format("{} is not linked soundly; as in Linux, only an output's link counts", input.node->path()));
        }
        if (feeder != nullptr) {
            index_of(*feeder);
        }
    }

    void follow_output(std::size_t index, const Endpoint& output) {
        // Qualcomm's links can have an output for one source alone.
        const Node* source = output.node->reference(output.node->has("source") ? "source" : "filter-source");
        const bool is_for_unmodelled = source != nullptr && binding_of(*source, fabric_.types).type == nullptr;
        const std::optional<Endpoint> remote = is_for_unmodelled ? std::nullopt : remote_of(output);
        if (!remote) {
            return;
        }
        const std::size_t other = index_of(*remote->device);
        // The SM8150's dummy sink has its input among its out-ports.
        if (!remote->is_input && fabric_.devices[other].binding.type != nullptr) {
            throw wrong_remote(output, *remote->node);
        }
        if (carries_trace(fabric_.devices[index], fabric_.devices[other])) {
            fabric_.devices[index].outputs.push_back({output.port, other, remote->port});
            if (source != nullptr) {
                fabric_.devices[index].reservations.push_back({output.port, other, source});
            }
        }
        check_named_back(index, output, *remote);
    }

    void check_named_back(std::size_t index, const Endpoint& endpoint, const Endpoint& remote) {
        const Cells named = remote.node->cells("remote-endpoint");
        if (named.empty() || endpoint.node->tree->find(Phandle{named.front()}) != endpoint.node) {
            fabric_.devices[index].warnings.push_back(
                fmt::format("{} names {}, which does not name it back; as in Linux, only an output's link counts",
                            endpoint.node->path(), remote.node->path()));
        }
    }

    /// Finds what a driver would need of it, or else why there would be no such device.
    void probe(Device& device) const {
        if (!include_disabled_ && !is_enabled(*device.node)) {
            device.absence = disabled;
        } else if (device.fault) {
            return;
        } else if (device.binding.type == nullptr) {
            stand_in_for(device);
        } else if (device.binding.access == Access::Memory) {
            find_registers(device);
        }
        if (device.is_kept() && device.type().window.exists()) {
            find_window(device);
        }
        if (device.is_kept() && (device.is_source() || device.type().is_core_cti ||
                                 (device.has_role(Role::Trigger) && device.node->has("cpu")))) {
            find_cpu(device);
        }
    }

    /// One node stands for the TRBEs of all CPUs. Linux prefers them, and a tracer of ours has only one output.
    void give_core_sinks() {
        std::vector<Device>& devices = fabric_.devices;
        const auto shared = std::ranges::find_if(
            devices, [](const Device& each) { return each.is_kept() && each.type().is_core_sink(); });
        if (shared == devices.end()) {
            return;
        }
        const Device pattern = *shared;
        for (std::size_t index = 0; index < devices.size(); ++index) {
            if (Device& source = devices[index];
                source.is_kept() && source.is_source() && source.type().has_system_registers) {
                if (!source.outputs.empty()) {
                    fabric_.warnings.push_back(
                        fmt::format("{} feeds its TRBE, so its link into the fabric is left out", source.node->path()));
                }
                source.outputs = {{.target = devices.size()}};
                const std::optional<CpuId> cpu = source.cpu;
                devices.emplace_back(pattern).cpu = cpu;
            }
        }
        for (Device& each : devices) {
            if (each.type().is_core_sink() && !each.cpu && each.is_kept()) {
                each.absence = is_shared_out;
            }
        }
    }

    void stand_in_for(Device& device) const {
        const bool merges = device.inputs >= 1 && device.outputs.size() == 1;
        const bool forks = device.inputs == 1 && device.outputs.size() == 2;
        if (merges || forks) {
            device.binding = static_link(merges, fabric_.types);
            device.stands_in = true;
        } else {
            device.absence = device.unmodelled();
        }
    }

    static void find_registers(Device& device) {
        if (const std::optional<Address> base = base_of(*device.node)) {
            device.base = base;
        } else if (device.node->has("reg")) {
            device.absence = "has a reg that the ranges of its buses do not map";
        } else if (device.is_source() && !device.type().sends_messages()) {
            device.binding.access = Access::SystemRegisters;
        } else {
            device.absence = "has no reg";
        }
    }

    static void find_window(Device& device) {
        const std::string_view name = device.type().window.reg_name;
        device.window = region_named(*device.node, name);
        if (!device.window || device.window->size < RegisterFile::page_size ||
            raw(device.window->base) % RegisterFile::page_size != 0) {
            device.absence = fmt::format("has no reg of whole pages that is named {}", in_quotes(name));
        }
    }

    void find_cpu(Device& device) const {
        const Node* named =
            device.node->reference(device.node->has("cpus") && !device.node->has("cpu") ? "cpus" : "cpu");
        const auto cpu = std::ranges::find(cpus_, named, &CpuNode::node);
        if (cpu == cpus_.end()) {
            device.absence = "has no cpu property that names a working CPU";
        } else {
            device.cpu = static_cast<CpuId>(cpu - cpus_.begin());
        }
    }

    std::span<const CpuNode> cpus_;
    bool include_disabled_;
    Fabric fabric_;
    std::map<const Node*, std::size_t> indices_;
};

}  // namespace

std::string Device::compatible() const {
    return in_quotes(node->first_string("compatible"));
}

std::string Device::unmodelled() const {
    return fmt::format("is not modelled ({})", compatible());
}

Fabric read_fabric(const Tree& tree, ComponentTypes types, std::span<const CpuNode> cpus, bool include_disabled) {
    return FabricReader(types, cpus, include_disabled).read(tree);
}

}  // namespace tracefab::dt
