#include "platform/device_tree/bindings.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "platform/device_tree/ports.hpp"
#include "tracefab/formats/field.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::dt {
namespace {

/// Linux binds a PrimeCell by its part number, so some vendors' trees give nothing else. Zero unless it is Arm's.
std::uint32_t part_of(const Node& node) {
    constexpr Field part_number{0, 12};
    constexpr Field designer{12, 7};
    constexpr std::uint32_t arm = 0x3B;
    const std::uint32_t id = node.cell("arm,primecell-periphid").value_or(0);
    return designer.get(id) == arm ? part_number.get(id) : 0;
}

std::vector<Binding> by_part(const Node& node, ComponentTypes types) {
    const std::uint32_t part = part_of(node);
    std::vector<Binding> found;
    for (const ComponentType& type : types) {
        if (std::ranges::count(type.binding.parts, part) != 0) {
            found.push_back({.type = &type, .is_soc600 = part == tmc::soc600_etr_part});
        }
    }
    return found;
}

/// The SA8775P's tree says no more of its ETMs than this.
bool is_nameless_tracer(const Node& node) {
    return node.first_string("compatible") == "arm,primecell" && !node.has("arm,primecell-periphid") &&
           node.has("cpu") && !endpoints_of(node).empty();
}

/// The types that a node may be. There are several where they share a compatible string, as a TMC's three kinds do.
std::vector<Binding> stated_bindings(const Node& node, ComponentTypes types) {
    std::vector<Binding> found = by_part(node, types);
    for (const std::string_view text : node.strings("compatible")) {
        for (const ComponentType& type : found.empty() ? types : ComponentTypes{}) {
            const auto known = std::ranges::find(type.binding.compatibles, text, &DeviceTreeBinding::Compatible::text);
            if (known != type.binding.compatibles.end()) {
                found.push_back({&type, known->access});
            }
        }
    }
    if (found.empty() && is_nameless_tracer(node)) {
        found.push_back({.type = &first_type(types, Role::Source), .type_is_assumed = true});
    }
    return found;
}

bool mentions(std::string_view text, std::string_view word) {
    return text.find(word) != std::string_view::npos;
}

/// The types that its outputs lead to. One that we do not model has no traits.
std::vector<ComponentType> receivers_of(const Node& node, ComponentTypes types) {
    std::vector<ComponentType> receivers;
    for (const Endpoint& endpoint : endpoints_of(node)) {
        if (const std::optional<Endpoint> remote = endpoint.is_input ? std::nullopt : remote_of(endpoint)) {
            const std::vector<Binding> next = stated_bindings(*remote->device, types);
            receivers.push_back(next.empty() ? ComponentType{} : *next.back().type);
        }
    }
    return receivers;
}

const ComponentType* tmc_with(Store store, bool has_outputs, ComponentTypes types) {
    return &*std::ranges::find_if(types, [&](const ComponentType& type) {
        return type.registers == RegisterMap::Tmc && type.store == store && type.outputs.exists() == has_outputs;
    });
}

/// Linux would read the kind from DEVID.
Binding choose_tmc(const Node& node, ComponentTypes types) {
    const Binding buffer{tmc_with(Store::OwnRam, false, types)};
    const Binding fifo{tmc_with(Store::OwnRam, true, types)};
    const Binding router{tmc_with(Store::Memory, true, types)};
    const std::vector<ComponentType> receivers = receivers_of(node, types);
    if (std::ranges::count(receivers, Role::Translator, &ComponentType::role) != 0) {
        return router;
    }
    const auto is_called = [&node](const Binding& kind) { return mentions(node.base_name(), kind.type->linux_name); };
    if (is_called(fifo)) {
        return fifo;
    }
    if (is_called(router) || node.has("arm,scatter-gather") || node.has("arm,buffer-size") ||
        node.has("arm,max-burst-size") || node.has("iommus")) {
        return router;
    }
    if (!receivers.empty()) {
        return fifo;
    }
    return is_called(buffer) ? buffer : Binding{.type = router.type, .type_is_assumed = true};
}

bool follows_bridge(const Node& node) {
    return std::ranges::any_of(endpoints_of(node), [](const Endpoint& endpoint) {
        const std::optional<Endpoint> remote = endpoint.is_input ? remote_of(endpoint) : std::nullopt;
        return remote && mentions(remote->device->base_name(), "bridge");
    });
}

/// Linux would read the kind from trImpl.
Binding choose_riscv_component(const Node& node, std::span<const Binding> kinds, ComponentTypes types) {
    const auto inputs = std::ranges::count_if(endpoints_of(node), &Endpoint::is_input);
    const std::vector<ComponentType> receivers = receivers_of(node, types);
    const bool leaves_messages = !receivers.empty() && receivers.front().inputs.protocol == Protocol::Atb;
    const bool bridges =
        mentions(node.base_name(), "bridge") || (inputs == 1 && leaves_messages && !follows_bridge(node));
    const Role role = inputs == 0 ? Role::Source : receivers.empty() ? Role::Sink : Role::Link;
    const auto kind = std::ranges::find_if(kinds, [&](const Binding& each) {
        return each.type->role == role && (role != Role::Link || each.type->bridges_messages() == bridges);
    });
    return kind != kinds.end() ? Binding{.type = kind->type, .type_is_assumed = true} : Binding{};
}

}  // namespace

Binding binding_of(const Node& node, ComponentTypes types) {
    const std::vector<Binding> stated = stated_bindings(node, types);
    if (stated.size() > 1 && stated.front().type->sends_messages()) {
        return choose_riscv_component(node, stated, types);
    }
    // No ETM has inputs, but the MSM8998's tree calls two funnels that.
    if (stated.empty() ||
        (stated.front().type->role == Role::Source && std::ranges::any_of(endpoints_of(node), &Endpoint::is_input))) {
        return {};
    }
    const ComponentType& type = *stated.front().type;
    if (stated.size() > 1 && type.registers == RegisterMap::Tmc) {
        return choose_tmc(node, types);
    }
    // Linux goes by the ID registers, so a tree can call an ETF an ETB and still work.
    if (type.store == Store::OwnRam && !type.outputs.exists() && !receivers_of(node, types).empty()) {
        return {.type = tmc_with(Store::OwnRam, true, types), .type_is_assumed = true};
    }
    return stated.front();
}

Binding static_link(bool merges, ComponentTypes types) {
    const auto fits = [merges](const ComponentType& type) {
        return type.base == Base::Optional && (merges ? type.inputs : type.outputs).is_numbered();
    };
    return {&*std::ranges::find_if(types, fits), Access::None};
}

bool is_trace_device(const Node& node, ComponentTypes types) {
    for (const std::string_view text : node.strings("compatible")) {
        if (mentions(text, "coresight") && !mentions(text, "cpu-debug") && !mentions(text, "pmu")) {
            return true;
        }
    }
    return !stated_bindings(node, types).empty();
}

}  // namespace tracefab::dt
