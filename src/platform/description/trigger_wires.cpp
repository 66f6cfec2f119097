#include "platform/description/trigger_wires.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "platform/description/components.hpp"
#include "tracefab/system/cti_registers.hpp"

namespace tracefab {
namespace {

TriggerEnd read_trigger_end(const Json& end, bool is_output, const PlatformDescription& platform) {
    const std::string_view text = end.string();
    const std::size_t dot = text.find('.');
    const ComponentDescription* component = platform.find(text.substr(0, dot));
    if (component == nullptr) {
        throw end.error(unknown_name("component", text.substr(0, dot), component_names(platform)));
    }
    if (component->type->is_core_cti) {
        throw end.error(component->name + " is a core's CTI, whose wires are given; use the type cti for others");
    }
    const std::string_view noun = is_output ? "output" : "input";
    const auto pins = is_output ? component->type->triggers.outputs : component->type->triggers.inputs;
    if (pins.empty()) {
        throw end.error(
            fmt::format("{} has no trigger {}; a trigger goes from an output to an input", component->name, noun));
    }
    const auto pin = dot == std::string_view::npos ? pins.end() : std::ranges::find(pins, text.substr(dot + 1));
    if (pin == pins.end()) {
        throw end.error(fmt::format("{} is no trigger {}; after \"{}.\" write one of: {}", in_quotes(text), noun,
                                    component->name, fmt::join(pins, ", ")));
    }
    return {platform.index_of(*component), *pin};
}

std::vector<TriggerWire> core_wires(const PlatformDescription& platform) {
    std::vector<TriggerWire> wires;
    for (const ComponentDescription& each : platform.components) {
        const ComponentDescription* source = each.type->is_core_cti ? platform.source_of(*each.cpu) : nullptr;
        if (source == nullptr) {
            continue;
        }
        const TriggerPins& own = each.type->triggers;
        const TriggerPins& far = source->type->triggers;
        const std::size_t count =
            std::min({far.inputs.size(), far.outputs.size(), std::size_t{cti::triggers - cti::first_trace_trigger}});
        for (std::size_t number = 0; number < count; ++number) {
            const std::size_t trigger = cti::first_trace_trigger + number;
            wires.push_back(
                {{platform.index_of(*source), far.outputs[number]}, {platform.index_of(each), own.inputs[trigger]}});
            wires.push_back(
                {{platform.index_of(each), own.outputs[trigger]}, {platform.index_of(*source), far.inputs[number]}});
        }
    }
    return wires;
}

}  // namespace

void read_trigger_wires(const Json& list, PlatformDescription& platform) {
    const auto is_at_cti = [&](const TriggerEnd& end) {
        return platform.components[end.component].type->role == Role::Trigger;
    };
    std::vector<TriggerWire> known = core_wires(platform);
    for (const Json& written : list.elements()) {
        const std::vector<Json>& ends = written.elements();
        if (ends.size() != 2) {
            throw written.error(R"(a trigger has two ends; write it like ["tmc_etf0.full", "cti_sys0.in0"])");
        }
        const TriggerWire wire{read_trigger_end(ends[0], true, platform), read_trigger_end(ends[1], false, platform)};
        if (is_at_cti(wire.from) == is_at_cti(wire.to)) {
            throw written.error(
                "a trigger joins a sink and a CTI, or a tracer and a CTI; the matrix already joins the CTIs to each "
                "other");
        }
        if (const auto other = std::ranges::find(known, wire.to, &TriggerWire::to); other != known.end()) {
            throw ends[1].error(fmt::format("{} is already driven by {}; remove one", ends[1].string(),
                                            trigger_end_text(other->from, platform)));
        }
        platform.triggers.push_back(known.emplace_back(wire));
    }
}

std::vector<TriggerWire> all_trigger_wires(const PlatformDescription& platform) {
    std::vector<TriggerWire> wires = core_wires(platform);
    wires.insert(wires.end(), platform.triggers.begin(), platform.triggers.end());
    return wires;
}

void check_core_ctis(const PlatformDescription& platform) {
    std::map<CpuId, std::string_view> names;
    for (const ComponentDescription& each : platform.components) {
        if (each.type->is_core_cti && !names.emplace(*each.cpu, each.name).second) {
            throw each.place.error(
                fmt::format("CPU {} already has the CTI {}; remove one", raw(*each.cpu), names[*each.cpu]));
        }
    }
}

std::string trigger_end_text(const TriggerEnd& end, const PlatformDescription& platform) {
    return fmt::format("{}.{}", platform.components[end.component].name, end.pin);
}

}  // namespace tracefab
