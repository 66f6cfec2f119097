#include "platform/device_tree/bindings.hpp"

#include <algorithm>
#include <optional>

#include "platform/device_tree/ports.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab::dt {
namespace {

/// One of etb, etf and etr, which share a compatible string.
constexpr std::string_view any_tmc = "tmc";

struct Compatible {
    std::string_view text;
    Binding binding;
};

constexpr Compatible compatibles[]{
    {"arm,coresight-etm4x", {"etm4"}},
    {"arm,coresight-etm4x-sysreg", {"etm4", Access::SystemRegisters}},
    {"arm,coresight-dynamic-funnel", {"funnel"}},
    {"arm,coresight-funnel", {"funnel"}},
    {"arm,coresight-static-funnel", {"funnel", Access::None}},
    {"arm,coresight-dynamic-replicator", {"replicator"}},
    {"qcom,coresight-replicator1x", {"replicator"}},
    {"arm,coresight-static-replicator", {"replicator", Access::None}},
    {"arm,coresight-replicator", {"replicator", Access::None}},
    {"arm,coresight-tmc", {any_tmc}},
    {"arm,coresight-etb10", {"etb10"}},
    {"arm,coresight-tpiu", {"tpiu"}},
    {"arm,coresight-catu", {"catu"}},
    {"arm,coresight-cti", {"cti"}},
    {"arm,coresight-cti-v8-arch", {"cti"}},
};

struct Part {
    std::uint32_t number;
    Binding binding;
};

constexpr Part arm_parts[]{
    {0x907, {"etb10"}},
    {0x908, {"funnel"}},
    {0x909, {"replicator"}},
    {0x912, {"tpiu"}},
    {0x959, {"etm4"}},
    {0x95A, {"etm4"}},
    {0x95D, {"etm4"}},
    {0x95E, {"etm4"}},
    {0x961, {any_tmc}},
    {0x9E7, {"tpiu"}},
    {0x9E8, {.type = "etr", .is_soc600 = true}},
    {0x9E9, {"etb"}},
    {0x9EA, {"etf"}},
    {0x9EB, {"funnel"}},
    {0x9EC, {"replicator"}},
    {0x9EE, {"catu"}},
    {0xD05, {"etm4"}},
    {0xD0C, {"etm4"}},
};

/// Linux binds a PrimeCell by this ID, so some vendors' trees give nothing else.
std::optional<Binding> by_peripheral_id(const Node& node) {
    constexpr Field part_number{0, 12};
    constexpr Field designer{12, 7};
    constexpr std::uint32_t arm = 0x3B;
    const std::uint32_t id = node.cell("arm,primecell-periphid").value_or(0);
    const Part* part = std::ranges::find(arm_parts, part_number.get(id), &Part::number);
    return designer.get(id) == arm && part != std::end(arm_parts) ? std::optional(part->binding) : std::nullopt;
}

/// The SA8775P's tree says no more of its ETMs than this.
bool is_nameless_tracer(const Node& node) {
    return node.first_string("compatible") == "arm,primecell" && !node.has("arm,primecell-periphid") &&
           node.has("cpu") && !endpoints_of(node).empty();
}

Binding stated_binding(const Node& node) {
    if (const std::optional<Binding> binding = by_peripheral_id(node)) {
        return *binding;
    }
    for (const std::string_view text : node.strings("compatible")) {
        if (const auto* known = std::ranges::find(compatibles, text, &Compatible::text);
            known != std::end(compatibles)) {
            return known->binding;
        }
    }
    return is_nameless_tracer(node) ? Binding{.type = "etm4", .type_is_assumed = true} : Binding{};
}

bool mentions(std::string_view text, std::string_view word) {
    return text.find(word) != std::string_view::npos;
}

Binding tmc_binding(const Node& node) {
    bool has_output = false;
    for (const Endpoint& endpoint : endpoints_of(node)) {
        if (const std::optional<Endpoint> remote = endpoint.is_input ? std::nullopt : remote_of(endpoint)) {
            if (stated_binding(*remote->device).type == "catu") {
                return {"etr"};
            }
            has_output = true;
        }
    }
    const std::string_view name = node.base_name();
    if (mentions(name, "etf")) {
        return {"etf"};
    }
    if (mentions(name, "etr") || node.has("arm,scatter-gather") || node.has("arm,buffer-size") ||
        node.has("arm,max-burst-size") || node.has("iommus")) {
        return {"etr"};
    }
    if (has_output) {
        return {"etf"};
    }
    return mentions(name, "etb") ? Binding{"etb"} : Binding{.type = "etr", .type_is_assumed = true};
}

}  // namespace

Binding binding_of(const Node& node) {
    const Binding binding = stated_binding(node);
    // No ETM has inputs, but the MSM8998's tree calls two funnels that.
    if (binding.type == "etm4" && std::ranges::any_of(endpoints_of(node), &Endpoint::is_input)) {
        return {};
    }
    return binding.type == any_tmc ? tmc_binding(node) : binding;
}

const ComponentType& type_named(std::string_view name) {
    return *std::ranges::find(component_types(), name, &ComponentType::name);
}

bool is_trace_device(const Node& node) {
    for (const std::string_view text : node.strings("compatible")) {
        if ((mentions(text, "coresight") && !mentions(text, "cpu-debug") && !mentions(text, "pmu")) ||
            text == "arm,embedded-trace-extension" || text == "arm,trace-buffer-extension") {
            return true;
        }
    }
    return by_peripheral_id(node) || is_nameless_tracer(node);
}

}  // namespace tracefab::dt
