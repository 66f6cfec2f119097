#include "platform/device_tree/platform_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "config/quantities.hpp"
#include "platform/description/clocks.hpp"
#include "platform/description/load.hpp"
#include "platform/device_tree/frequencies.hpp"
#include "platform/device_tree/power_properties.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab::dt {
namespace {

constexpr Frequency assumed_cpu_clock = megahertz(1000);
constexpr Frequency assumed_bus_clock = megahertz(400);
constexpr Frequency assumed_port_clock = megahertz(200);

std::string cpu_name(CpuId cpu) {
    return fmt::format("cpu{}", raw(cpu));
}

/// The declaration of a parameter, with its default; its info is null if there is none.
ParameterValue declared(const ComponentType& type, std::string_view parameter) {
    const ParameterValues defaults = type.model.defaults();
    const ParameterValue* found = find_value(defaults, parameter);
    return found != nullptr ? *found : ParameterValue{};
}

/// One component's object.
class Entry {
public:
    Entry(const ComponentType& type, const Node& node) : place_(node.place()), object_(Json::Kind::Object, "", place_) {
        add("type", type.name);
    }

    Entry& add(std::string_view key, const Json& value, bool is_assumed = false) {
        object_.add(key, Json(value.kind(), value.scalar(), place_), place_);
        if (is_assumed) {
            assumed_.push(key);
        }
        return *this;
    }
    Entry& assume(std::string_view key, const Json& value) { return add(key, value, true); }

    void add_to(Json& components, std::string_view name) {
        if (!assumed_.elements().empty()) {
            object_.add("assumed", assumed_);
        }
        components.add(name, object_, place_);
    }

private:
    Place place_;
    Json object_;
    Json assumed_ = Json::array();
};

void add_core(Entry& entry, std::span<const std::string_view> cores, const CpuNode& cpu,
              std::span<const CpuNode> cpus) {
    const bool is_modelled = std::ranges::find(cores, cpu.core) != cores.end();
    // Of the Armv9 cores, one without errata.
    const std::string_view stand_in =
        std::ranges::find(cores, "neoverse-v2") != cores.end() ? "neoverse-v2" : nearest_core(cpu, cpus);
    entry.add("core", is_modelled ? cpu.core : stand_in, !is_modelled);
}

bool is_dma_coherent(const Node& node) {
    if (node.has("dma-coherent") || node.has("dma-noncoherent")) {
        return node.has("dma-coherent");
    }
    return node.parent != nullptr && is_dma_coherent(*node.parent);
}

void add_etr_keys(Entry& entry, const Device& etr) {
    // Only a CATU follows an ETR, and the CATU is a SoC-600 part.
    if (etr.binding.is_soc600 || !etr.outputs.empty()) {
        entry.add("generation", "soc600", !etr.binding.is_soc600);
    }
    entry.add("scatter_gather", etr.node->has("arm,scatter-gather"))
        .add("iommu", etr.node->has("iommus"))
        .add("coherent", is_dma_coherent(*etr.node));
    // Linux ignores a burst size that the register cannot hold.
    if (const auto size = etr.node->cell("arm,max-burst-size");
        size && *size < declared(etr.type(), "max_burst").info->max) {
        entry.add("max_burst", *size + 1);
    }
    if (const auto size = etr.node->cell("arm,buffer-size")) {
        entry.add("buffer_size", value_as_json(*declared(etr.type(), "buffer_size").info, *size));
    }
}

void add_window_keys(Entry& entry, const ComponentType& type, const Window& window) {
    const ParameterInfo& count = *declared(type, type.window.count_parameter).info;
    entry.add(type.window.base_parameter, hex_text(raw(window.base)))
        .add(count.name, std::min(count.max, round_down(window.size / type.window.block, count.multiple_of)));
}

std::string device_description(const Device& device) {
    std::string text = device.node->path();
    if (device.stands_in) {
        text += ", which " + device.unmodelled();
    } else if (device.binding.type_is_assumed) {
        text += ", whose type is assumed";
    } else if (device.binding.access == Access::SystemRegisters && device.base) {
        text += ", which the board reaches by system registers";
    }
    return text;
}

/// Port numbers matter only where there is a choice.
std::string end_text(const Device& device, const PortGroup& ports, unsigned number) {
    return ports.is_numbered() ? fmt::format("{}.{}{}", device.name, ports.name, number) : device.name;
}

Json wire_json(const Wire& wire, const Node& node) {
    const Place place = node.place();
    return Json(Json::Kind::Array, "", place)
        .push(Json(Json::Kind::String, wire.from, place))
        .push(Json(Json::Kind::String, wire.to, place));
}

class FileBuilder {
public:
    FileBuilder(const Tree& tree, std::span<const CpuNode> cpus, const Fabric& fabric)
        : tree_(tree), cpus_(cpus), fabric_(fabric) {
        for (const Device& device : fabric.devices) {
            if (device.is_kept()) {
                kept_.push_back(&device);
            }
            if (const PortGroup& out = device.type().outputs;
                device.is_kept() && out.protocol == Protocol::AtbOrMessages) {
                riscv_width_ = declared(device.type(), out.width_parameter).value;
            }
        }
        // The ETMs first, by CPU.
        std::ranges::stable_sort(kept_, {}, [](const Device* each) { return std::pair(!each->cpu, each->cpu); });
    }

    Json build(const MemoryBank& memory) && {
        add_cpus();
        add_bus_clocks();
        for (const Device* device : kept_) {
            add_device(*device);
            add_links(*device);
        }
        add_memory(memory);
        return Json(Json::Kind::Object, "", tree_.root().place())
            .add("format", platform_format)
            .add("name", tree_.file().stem().string())
            .add("description", plain_model())
            .add("clocks", clocks_)
            .add("assumed_clocks", assumed_clocks_)
            .add("components", components_)
            .add("links", links_)
            .add("triggers", triggers_);
    }

private:
    bool keeps_sink(Store store) const {
        return std::ranges::any_of(kept_, [store](const Device* device) { return device->type().store == store; });
    }
    const ComponentType& type_of(Role role) const { return first_type(fabric_.types, role); }

    /// `platform show` prints it, so it must not hold a terminal's control codes.
    std::string plain_model() const {
        std::string model(tree_.root().first_string("model"));
        std::ranges::replace_if(
            model, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, ' ');
        return model;
    }

    void add_clock(const std::string& name, std::optional<Frequency> stated, Frequency assumed, const Node& node) {
        clocks_.add(name, Json(Json::Kind::String, format_frequency(stated.value_or(assumed)), node.place()));
        if (!stated) {
            assumed_clocks_.push(name);
        }
    }

    void add_cpus() {
        constexpr Field aff2_to_aff0{0, 24};
        std::map<std::pair<std::string_view, std::optional<Frequency>>, std::string> clock_names;
        for (std::uint32_t number = 0; number < cpus_.size(); ++number) {
            const CpuNode& cpu = cpus_[number];
            const auto [clock, is_new] =
                clock_names.try_emplace({cpu.core, cpu.frequency}, fmt::format("cluster{}", clock_names.size()));
            if (is_new) {
                add_clock(clock->second, cpu.frequency, assumed_cpu_clock, *cpu.node);
            }
            Entry entry(type_of(Role::Cpu), *cpu.node);
            entry.add("isa", cpu.isa).add("clock", clock->second);
            // With an Aff3, which a platform cannot hold, the rest may repeat; the default does not.
            if (cpu.affinity <= aff2_to_aff0.mask()) {
                entry.add("affinity", hex_text(cpu.affinity));
            } else {
                entry.assume("affinity", hex_text(number));
            }
            entry.add_to(components_, cpu_name(CpuId{number}));
        }
    }

    void add_bus_clocks() {
        add_clock("atb", {}, assumed_bus_clock, tree_.root());
        if (keeps_sink(Store::Memory)) {
            add_clock("axi", {}, assumed_bus_clock, tree_.root());
        }
        if (keeps_sink(Store::Pins)) {
            add_clock("traceclk", {}, assumed_port_clock, tree_.root());
        }
        std::optional<Frequency> apb;
        for (const Device* device : kept_) {
            apb = apb ? apb : fixed_frequency(*device->node, "apb_pclk");
        }
        add_clock(std::string(default_system_clock), apb, assumed_system_frequency, tree_.root());
    }

    void add_device(const Device& device) {
        const ComponentType& type = device.type();
        Entry entry(type, *device.node);
        if (device.base) {
            entry.add("base", hex_text(raw(*device.base)), device.binding.access == Access::SystemRegisters);
        }
        if (type.belongs_to_cpu()) {
            entry.add("cpu", cpu_name(*device.cpu));
        } else {
            entry.add("clock", "atb");
        }
        if (const ParameterValue core = declared(type, "core"); core.info != nullptr && device.is_source()) {
            add_core(entry, core.info->choices, cpus_[raw(*device.cpu)], cpus_);
            if (declared(type, "revision").info != nullptr) {
                entry.assume("revision", "0x21");  // Linux knows of no erratum that a later one would cure.
            }
        } else if (!type.inputs.count_parameter.empty()) {
            entry.add(type.inputs.count_parameter, std::max<std::size_t>(device.inputs, 1));
        } else if (type.store == Store::Pins) {
            entry.add(type.second_clock, "traceclk");
        } else if (device.window) {
            add_window_keys(entry, type, *device.window);
        } else if (type.is_etr()) {
            add_etr_keys(entry, device);
        } else if (const ParameterValue size = declared(type, "size"); size.info != nullptr && device.is_sink()) {
            entry.assume("size", value_as_json(*size.info, size.value));
        }
        add_riscv_keys(entry, device);
        add_power_keys(entry, device);
        entry.add("description", device_description(device)).add_to(components_, device.name);
    }

    void add_riscv_keys(Entry& entry, const Device& device) const {
        const ComponentType& type = device.type();
        if (device.node->has("riscv,timestamp-present") && declared(type, "timestamp_present").info != nullptr) {
            entry.add("timestamp_present", true);
        }
        if (const ParameterValue format = declared(type, "format"); type.sends_messages()) {
            entry.assume("format", value_as_json(*format.info, format.value));
        }
        if (type.inputs.exists() && type.inputs.protocol == Protocol::Atb && riscv_width_ != 0) {
            entry.assume(type.inputs.width_parameter, riscv_width_);
        }
    }

    void add_power_keys(Entry& entry, const Device& device) {
        for (const auto& [parameter, property] : power_properties(device.type())) {
            if (device.node->has(property) && declared(device.type(), parameter).info != nullptr) {
                entry.add(parameter, true);
            }
        }
        // Firmware asks for the driver's care only where the hardware needs it.
        if (device.node->has("arm,coresight-loses-context-with-cpu") &&
            declared(device.type(), "power_request").info != nullptr) {
            entry.assume("power_request", "ignored");
        }
        if (device.node->has("qcom,replicator-loses-context") &&
            declared(device.type(), "resets_without_clock").info != nullptr) {
            entry.add("resets_without_clock", true);
        }
        if (device.node->has("power-domains") && device.type().may_join_domain()) {
            const auto [domain, is_new] =
                domains_.try_emplace(device.node->cells("power-domains"), fmt::format("domain{}", domains_.size()));
            if (is_new) {
                // A tree does not say whether its parts forget anything when Linux lets go of it, so it stays on.
                Entry(type_of(Role::PowerDomain), *device.node)
                    .assume("runtime_pm", false)
                    .add_to(components_, domain->second);
            }
            entry.add("domain", domain->second);
        }
    }

    void add_link(const std::string& from, const std::string& to, const Node& node) {
        links_.push(wire_json({from, to}, node));
    }

    void add_links(const Device& device) {
        for (const Wire& wire : device.triggers) {
            triggers_.push(wire_json(wire, *device.node));
        }
        for (const Connection& link : device.outputs) {
            const Device& target = fabric_.devices[link.target];
            add_link(end_text(device, device.type().outputs, link.output),
                     end_text(target, target.type().inputs, link.input), *device.node);
        }
        if (device.outputs.empty() && device.type().outputs.is_axi()) {
            add_link(device.name, "interconnect", *device.node);
        }
    }

    void add_memory(const MemoryBank& bank) {
        Entry memory(type_of(Role::Memory), tree_.root());
        memory.add("base", hex_text(raw(bank.region.base)), bank.base_is_assumed)
            .add("size", value_as_json(*declared(type_of(Role::Memory), "size").info, bank.region.size),
                 bank.size_is_assumed);
        if (keeps_sink(Store::Memory)) {
            memory.add("clock", "axi");
            Entry(type_of(Role::Interconnect), tree_.root()).add("clock", "axi").add_to(components_, "interconnect");
            add_link("interconnect", "memory", tree_.root());
        }
        memory.add_to(components_, "memory");
    }

    const Tree& tree_;
    std::span<const CpuNode> cpus_;
    const Fabric& fabric_;
    std::vector<const Device*> kept_;
    std::uint64_t riscv_width_ = 0;  ///< That of a RISC-V funnel, if there is one. Arm's parts must be as wide.
    std::map<std::vector<std::uint32_t>, std::string> domains_;  ///< Their names, by what refers to them.
    Json clocks_ = Json::object();
    Json assumed_clocks_ = Json::array();
    Json components_ = Json::object();
    Json links_ = Json::array();
    Json triggers_ = Json::array();
};

}  // namespace

Json platform_file(const Tree& tree, std::span<const CpuNode> cpus, const Fabric& fabric, const MemoryBank& memory) {
    return FileBuilder(tree, cpus, fabric).build(memory);
}

}  // namespace tracefab::dt
