#include "software/guest/device_tree.hpp"

#include <fmt/core.h>
#include <libfdt.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "host/lists.hpp"
#include "platform/device_tree/power_properties.hpp"
#include "platform/device_tree/signal_types.hpp"
#include "qemu/guest/wire.hpp"
#include "software/guest/crash/regions.hpp"
#include "software/guest/register_window.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/tmc/etr_params.hpp"

namespace tracefab::guest {
namespace {

bool is_seen_by_linux(const ComponentDescription& component) {
    return !component.type->binding.compatibles.empty();
}

std::string_view compatible_of(const ComponentDescription& component) {
    using Reach = DeviceTreeBinding::Access;
    const auto& known = component.type->binding.compatibles;
    const auto found =
        std::ranges::find(known, component.base ? Reach::Memory : Reach::None, &DeviceTreeBinding::Compatible::access);
    return found != known.end() ? found->text : known.front().text;
}

using Phandle = std::uint32_t;

/// libfdt's offsets move with each change, so nodes are named by their paths.
class EditedTree {
public:
    EditedTree(ByteView original, std::size_t room) : blob_(original.size() + room) {
        if (original.size() < sizeof(fdt_header) || fdt_totalsize(original.data()) > original.size()) {
            check(-FDT_ERR_TRUNCATED);
        }
        check(fdt_open_into(original.data(), blob_.data(), static_cast<int>(blob_.size())));
        check(fdt_find_max_phandle(blob_.data(), &last_phandle_));
    }

    /// It comes before its parent's other children.
    std::string add_node(const std::string& parent, const std::string& name) {
        check(fdt_add_subnode(blob_.data(), node(parent), name.c_str()));
        return (parent == "/" ? "" : parent) + "/" + name;
    }
    void set_text(const std::string& path, const char* name, std::string_view texts) {
        const std::string ended(texts);
        check(fdt_setprop(blob_.data(), node(path), name, ended.c_str(), static_cast<int>(ended.size() + 1)));
    }
    void set_cells(const std::string& path, const char* name, std::vector<std::uint32_t> cells = {}) {
        std::ranges::transform(cells, cells.begin(), cpu_to_fdt32);
        check(fdt_setprop(blob_.data(), node(path), name, cells.data(),
                          static_cast<int>(cells.size() * sizeof(fdt32_t))));
    }
    void remove(const std::string& path, const char* name) { fdt_delprop(blob_.data(), node(path), name); }
    Phandle phandle_of(const std::string& path) {
        if (fdt_get_phandle(blob_.data(), node(path)) == 0) {
            set_cells(path, "phandle", {++last_phandle_});
        }
        return fdt_get_phandle(blob_.data(), node(path));
    }
    Bytes finish() {
        check(fdt_pack(blob_.data()));
        blob_.resize(fdt_totalsize(blob_.data()));
        return blob_;
    }

private:
    static int check(int result) {
        if (result < 0) {
            throw std::runtime_error(std::string("cannot extend QEMU's device tree: ") + fdt_strerror(result));
        }
        return result;
    }
    int node(const std::string& path) const { return check(fdt_path_offset(blob_.data(), path.c_str())); }

    Bytes blob_;
    Phandle last_phandle_ = 0;
};

/// All of the guest's RAM lies below 4 GiB.
std::vector<std::uint32_t> range_cells(Address base, std::uint64_t size) {
    return {0, static_cast<std::uint32_t>(raw(base)), 0, static_cast<std::uint32_t>(size)};
}

void describe_etr(EditedTree& tree, const std::string& node, const EtrParams& etr) {
    if (etr.scatter_gather) {
        tree.set_cells(node, "arm,scatter-gather");
    }
    if (etr.coherent) {
        tree.set_cells(node, "dma-coherent");
    }
    if (etr.buffer_size != 0) {
        tree.set_cells(node, "arm,buffer-size", {static_cast<std::uint32_t>(etr.buffer_size)});
    }
    tree.set_cells(node, "arm,max-burst-size", {etr.max_burst - 1});
}

void describe_core_unit(EditedTree& tree, const std::string& node, const ComponentDescription& component) {
    constexpr std::uint32_t private_interrupt = 1;
    constexpr std::uint32_t first_private_interrupt = 16;
    constexpr std::uint32_t while_high = 4;
    if (component.type->is_core_sink()) {
        tree.set_cells(node, "interrupts",
                       {private_interrupt, qemu::trbe_interrupt - first_private_interrupt, while_high});
    } else if (component.cpu) {
        tree.set_cells(node, "cpu", {tree.phandle_of(fmt::format("/cpus/cpu@{}", raw(*component.cpu)))});
    }
}

void describe_power(EditedTree& tree, const std::string& node, const ComponentDescription& component) {
    for (const auto& [parameter, property] : power_properties(*component.type)) {
        if (component.find_parameter(parameter).value_or(0) != 0) {
            tree.set_cells(node, property);
        }
    }
}

/// Linux's governor chooses it when it expects the CPU to idle for `residency`.
void add_idle_state(EditedTree& tree, std::size_t cpus, Time residency) {
    constexpr std::uint32_t power_down = 0x10000;
    const std::string states = tree.add_node("/cpus", "idle-states");
    tree.set_text(states, "entry-method", "psci");
    const std::string state = tree.add_node(states, "cpu-sleep");
    tree.set_text(state, "compatible", "arm,idle-state");
    tree.set_cells(state, "arm,psci-suspend-param", {power_down});
    tree.set_cells(state, "entry-latency-us", {1});
    tree.set_cells(state, "exit-latency-us", {1});
    tree.set_cells(state, "min-residency-us",
                   {static_cast<std::uint32_t>(
                       std::max<std::uint64_t>(divide_up(residency.count(), microseconds(1).count()), 2))});
    for (std::size_t cpu = 0; cpu < cpus; ++cpu) {
        tree.set_cells(fmt::format("/cpus/cpu@{}", cpu), "cpu-idle-states", {tree.phandle_of(state)});
    }
}

std::string add_device(EditedTree& tree, const PlatformDescription& platform, const ComponentDescription& component) {
    const ComponentType& type = *component.type;
    const Address base = guest_address_of(platform, component);
    if (!component.base) {
        std::string node = tree.add_node("/", fmt::format("{}-{}", type.name, platform.index_of(component)));
        tree.set_text(node, "compatible", compatible_of(component));
        describe_core_unit(tree, node, component);
        describe_power(tree, node, component);
        return node;
    }
    std::string node =
        tree.add_node("/", fmt::format("{}@{:x}", type.linux_name.empty() ? type.name : type.linux_name, raw(base)));
    tree.set_text(node, "compatible", fmt::format("{}{}arm,primecell", compatible_of(component), '\0'));
    std::vector<std::uint32_t> ranges = range_cells(base, RegisterFile::page_size);
    if (const std::optional<Window> ports = component.window()) {
        std::ranges::copy(range_cells(guest_stimulus_of(platform, component), ports->size), std::back_inserter(ranges));
        tree.set_text(node, "reg-names", fmt::format("stm-base{}{}", '\0', type.window.reg_name));
    }
    tree.set_cells(node, "reg", ranges);
    tree.set_cells(node, "clocks", {tree.phandle_of("/apb-pclk")});
    tree.set_text(node, "clock-names", "apb_pclk");
    describe_core_unit(tree, node, component);
    describe_power(tree, node, component);
    if (type.is_etr()) {
        describe_etr(tree, node, component.params<EtrParams>());
    }
    return node;
}

/// The wires between a CTI and one other component, by the names of the properties that list them.
using TriggerConnection = std::map<std::string, std::vector<std::uint32_t>>;

void add_wire(TriggerConnection& connection, std::string_view side, std::span<const std::string_view> own_pins,
              std::string_view own_pin, std::string_view far_pin) {
    const dt::SignalType* type =
        first_where(dt::signal_types, [far_pin](const dt::SignalType& each) { return each.is_of(far_pin); });
    connection[fmt::format("arm,trig-{}-sigs", side)].push_back(
        static_cast<std::uint32_t>(std::ranges::find(own_pins, own_pin) - own_pins.begin()));
    connection[fmt::format("arm,trig-{}-types", side)].push_back(type != nullptr ? type->number : dt::generic_signal);
}

/// Linux lets a user attach only the triggers that are described, and enables a CTI with each device that it names.
void describe_cti(EditedTree& tree, const PlatformDescription& platform, const ComponentDescription& cti,
                  std::span<const std::string> nodes) {
    const std::size_t own = platform.index_of(cti);
    if (cti.cpu) {
        // The architecture gives its wires.
        if (const ComponentDescription* source = platform.source_of(*cti.cpu)) {
            tree.set_cells(nodes[own], "arm,cs-dev-assoc", {tree.phandle_of(nodes[platform.index_of(*source)])});
        }
        return;
    }
    std::map<std::size_t, TriggerConnection> connections;
    for (const TriggerWire& wire : platform.triggers) {
        if (wire.to.component == own) {
            add_wire(connections[wire.from.component], "in", cti.type->triggers.inputs, wire.to.pin, wire.from.pin);
        } else if (wire.from.component == own) {
            add_wire(connections[wire.to.component], "out", cti.type->triggers.outputs, wire.from.pin, wire.to.pin);
        }
    }
    tree.set_cells(nodes[own], "#address-cells", {1});
    tree.set_cells(nodes[own], "#size-cells", {0});
    while (!connections.empty()) {
        const auto each = connections.extract(std::prev(connections.end()));
        const auto number = static_cast<std::uint32_t>(connections.size());
        const std::string node = tree.add_node(nodes[own], fmt::format("trig-conns@{:x}", number));
        tree.set_cells(node, "reg", {number});
        for (const auto& [name, cells] : each.mapped()) {
            tree.set_cells(node, name.c_str(), cells);
        }
        if (!nodes[each.key()].empty()) {
            tree.set_cells(node, "arm,cs-dev-assoc", {tree.phandle_of(nodes[each.key()])});
        }
    }
}

void reserve_crash_regions(EditedTree& tree, const PlatformDescription& platform, std::span<const std::string> nodes) {
    const std::string parent = tree.add_node("/", "reserved-memory");
    tree.set_cells(parent, "#address-cells", {2});
    tree.set_cells(parent, "#size-cells", {2});
    tree.set_cells(parent, "ranges");
    const auto reserve = [&](std::string_view name, Address base, std::uint64_t size) {
        const std::string node = tree.add_node(parent, fmt::format("{}@{:x}", name, raw(base)));
        tree.set_cells(node, "reg", range_cells(base, size));
        tree.set_cells(node, "no-map");
        return tree.phandle_of(node);
    };
    for (const CrashRegion& region : crash_regions_for(platform)) {
        if (const std::string& sink = nodes[platform.index_of(*region.sink)]; !sink.empty()) {
            tree.set_cells(sink, "memory-region",
                           {reserve("tracedata", region.trace, region.trace_size),
                            reserve("metadata", region.metadata, CrashRegion::alignment)});
            tree.set_text(sink, "memory-region-names", fmt::format("tracedata{}metadata", '\0'));
        }
    }
}

/// Past bridges and buses, which software does not see, to a component that it does.
std::optional<Connection> visible_end(const PlatformDescription& platform, Connection link) {
    while (!is_seen_by_linux(platform.target(link))) {
        if (platform.target(link).outputs.empty()) {
            return std::nullopt;
        }
        link = platform.target(link).outputs.front();
    }
    // Linux makes the link to a TRBE itself.
    return platform.target(link).type->is_core_sink() ? std::nullopt : std::optional(link);
}

/// The endpoint that each port leads to, by the path of its in-ports or out-ports and its number.
using PortsByGroup = std::map<std::string, std::map<unsigned, std::string>>;

void add_ports(EditedTree& tree, const PortsByGroup& groups) {
    for (const auto& [group, ports] : groups) {
        const std::size_t slash = group.rfind('/');
        tree.add_node(group.substr(0, slash), group.substr(slash + 1));
        tree.set_cells(group, "#address-cells", {1});
        tree.set_cells(group, "#size-cells", {0});
        for (const auto& [number, remote] : ports) {
            const std::string port = tree.add_node(group, fmt::format("port@{:x}", number));
            tree.set_cells(port, "reg", {number});
            tree.add_node(port, "endpoint");
        }
    }
}

std::string endpoint_of(const std::string& group, unsigned port) {
    return fmt::format("{}/port@{:x}/endpoint", group, port);
}

}  // namespace

Bytes device_tree_for(const PlatformDescription& platform, ByteView qemu_tree, Time idle_power_down,
                      const Properties& chosen) {
    constexpr std::size_t room_for_component = 4 * kibibyte;
    EditedTree tree(qemu_tree, (platform.components.size() + chosen.size()) * room_for_component +
                                   sum_of(chosen, [](const auto& property) { return property.second.size(); }));
    // A reserved region would make the kernel refuse the devices in it.
    tree.set_cells("/chosen", "linux,usable-memory-range", range_cells(qemu::guest_ram_base, qemu::window_offset));
    tree.remove("/chosen", "kaslr-seed");
    if (idle_power_down != Time::never()) {
        add_idle_state(tree, platform.with_role(Role::Cpu).size(), idle_power_down);
    }

    // Linux numbers the devices of a kind in the order of the tree.
    std::vector<std::string> nodes(platform.components.size());
    for (std::size_t index = nodes.size(); index-- != 0;) {
        // One node stands for the TRBEs of all CPUs.
        if (const ComponentDescription& each = platform.components[index];
            is_seen_by_linux(each) && (!each.type->is_core_sink() || each.cpu == CpuId{0})) {
            nodes[index] = add_device(tree, platform, platform.components[index]);
        }
    }
    for (const ComponentDescription* cti : platform.with_role(Role::Trigger)) {
        describe_cti(tree, platform, *cti, nodes);
    }
    reserve_crash_regions(tree, platform, nodes);
    PortsByGroup groups;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
        for (const Connection& link :
             nodes[index].empty() ? std::vector<Connection>{} : platform.components[index].outputs) {
            if (const std::optional<Connection> end = visible_end(platform, link)) {
                const std::string from = nodes[index] + "/out-ports";
                const std::string to = nodes[end->target] + "/in-ports";
                groups[from][link.output] = endpoint_of(to, end->input);
                groups[to][end->input] = endpoint_of(from, link.output);
            }
        }
    }
    add_ports(tree, groups);
    for (const auto& [group, ports] : groups) {
        for (const auto& [number, remote] : ports) {
            tree.set_cells(endpoint_of(group, number), "remote-endpoint", {tree.phandle_of(remote)});
        }
    }
    for (const auto& [name, text] : chosen) {
        tree.set_text("/chosen", name.c_str(), text);
    }
    return tree.finish();
}

std::vector<std::string> drivers_for(const PlatformDescription& platform) {
    std::vector<std::string> modules{"configfs", "coresight"};
    if (platform.first(Role::SystemSource) != nullptr) {
        // The framework that an STM's driver stands on, and a protocol without which it takes no write.
        modules.insert(modules.end(), {"stm-core", "stm-p-basic"});
    }
    for (const Role role :
         {Role::Link, Role::Sink, Role::Translator, Role::Source, Role::SystemSource, Role::Trigger}) {
        for (const ComponentType& type : platform.types) {
            const std::string_view module = type.binding.module;
            if (type.role == role && !module.empty() && std::ranges::count(modules, module) == 0 &&
                std::ranges::count(platform.components, &type, &ComponentDescription::type) != 0) {
                modules.emplace_back(module);
            }
        }
    }
    return modules;
}

}  // namespace tracefab::guest
