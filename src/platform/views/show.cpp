#include "platform/views/show.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "platform/description/clocks.hpp"
#include "platform/description/components.hpp"
#include "platform/description/histograms.hpp"
#include "platform/description/links.hpp"
#include "platform/description/load.hpp"
#include "platform/description/trigger_wires.hpp"
#include "platform/views/drawing.hpp"
#include "text/table.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

/// The items with commas between them, in lines that fit a terminal.
std::vector<std::string> wrapped(const std::vector<std::string>& items) {
    static constexpr std::size_t width = 90;
    std::vector<std::string> lines;
    for (const std::string& item : items) {
        if (!lines.empty()) {
            lines.back() += ",";
        }
        if (lines.empty() || lines.back().size() + item.size() >= width) {
            lines.push_back(item);
        } else {
            lines.back() += " " + item;
        }
    }
    return lines;
}

std::string_view assumed_mark(const ComponentDescription& component, std::string_view key) {
    return std::count(component.assumed.begin(), component.assumed.end(), key) != 0 ? "*" : "";
}

std::string base_text(const ComponentDescription& component) {
    return component.base ? fmt::format("{:#x}", raw(*component.base)) : "";
}

using WireEnds = std::vector<std::array<std::string, 2>>;

WireEnds link_ends(const PlatformDescription& platform) {
    WireEnds links;
    for (const ComponentDescription& from : platform.components) {
        for (const Connection& link : from.outputs) {
            const ComponentDescription& to = platform.target(link);
            links.push_back(
                {link_end_text(from, from.type->outputs, link.output), link_end_text(to, to.type->inputs, link.input)});
        }
    }
    return links;
}

WireEnds trigger_ends(const PlatformDescription& platform) {
    return list_of(platform.triggers, [&platform](const TriggerWire& wire) {
        return std::array{trigger_end_text(wire.from, platform), trigger_end_text(wire.to, platform)};
    });
}

std::string wires_text(const WireEnds& wires) {
    const TextTable rows = list_of(wires, [](const auto& ends) { return std::vector{ends[0], "-> " + ends[1]}; });
    return lines_text(aligned(rows), "  ");
}

struct ShownValue {
    std::string_view key;
    std::string text;
    Json json = text;
};

/// All but its base and its clock.
std::vector<ShownValue> shown_values(const ComponentDescription& component, const PlatformDescription& platform) {
    std::vector<ShownValue> values;
    if (component.type->belongs_to_cpu()) {
        values.push_back({"cpu", platform.with_role(Role::Cpu).at(raw(*component.cpu))->name});
    }
    if (component.type->role == Role::Cpu) {
        values.push_back({"affinity", fmt::format("{:#x}", component.affinity)});
    }
    if (!component.type->second_clock.empty()) {
        values.push_back({component.type->second_clock, platform.clocks[component.second_clock].name});
    }
    if (component.domain) {
        values.push_back({"domain", platform.components[*component.domain].name});
    }
    for (const auto& [info, value] : component.parameters) {
        if (const auto histogram = component.histograms.find(info->name); histogram != component.histograms.end()) {
            values.push_back({info->name, histogram_text(histogram->second)});
        } else if (is_settable(*info)) {
            values.push_back({info->name, format_value(*info, value), value_as_json(*info, value)});
        }
    }
    return values;
}

std::vector<std::string> value_texts(const ComponentDescription& component, const PlatformDescription& platform) {
    return list_of(shown_values(component, platform), [&component](const ShownValue& value) {
        return fmt::format("{} = {}{}", value.key, value.text, assumed_mark(component, value.key));
    });
}

std::string components_text(const PlatformDescription& platform) {
    TextTable rows;
    for (const ComponentDescription& component : platform.components) {
        rows.push_back({component.name, std::string(component.type->name),
                        base_text(component).append(assumed_mark(component, "base")),
                        fmt::format("on {}{}", platform.clocks[component.clock].name, assumed_mark(component, "clock")),
                        component.description});
    }
    const std::vector<std::string> headings = aligned(rows);
    std::string text;
    for (std::size_t index = 0; index < headings.size(); ++index) {
        text += fmt::format("  {}\n", headings[index]);
        text += lines_text(wrapped(value_texts(platform.components[index], platform)), "      ");
    }
    return text;
}

std::string named_values_text(const PlatformDescription& platform) {
    std::string text;
    for (const NamedValue& value : platform.values) {
        text += fmt::format("  {} = {}\n", value.name, printable(value.text));
        text += lines_text(
            value.users.empty() ? std::vector<std::string>{"nothing refers to it"} : wrapped(value.users), "      ");
    }
    return text.empty() ? text : "Values\n" + text + "\n";
}

Json component_json(const ComponentDescription& component, const PlatformDescription& platform) {
    Json object = Json::object();
    object.add("type", component.type->name);
    if (!component.description.empty()) {
        object.add("description", component.description);
    }
    if (component.base) {
        object.add("base", base_text(component));
    }
    if (!component.type->belongs_to_cpu()) {
        object.add("clock", platform.clocks[component.clock].name);
    }
    for (const ShownValue& value : shown_values(component, platform)) {
        object.add(value.key, value.json);
    }
    return object.add("assumed", Json::array_of(component.assumed));
}

}  // namespace

std::string platform_text(const PlatformDescription& platform) {
    TextTable clocks;
    for (const ClockDescription& clock : platform.clocks) {
        if (!is_unnamed(clock)) {
            clocks.push_back({clock.name, format_frequency(clock.frequency) + (clock.assumed ? "*" : "") +
                                              (clock.is_gated ? ", gated" : "")});
        }
    }
    const std::string wires = wires_text(link_ends(platform)) +
                              (platform.triggers.empty() ? "" : "\nTriggers\n" + wires_text(trigger_ends(platform)));
    return fmt::format(
        "{}{}{}\n\n{}Clocks\n{}\nComponents\n{}\nLinks\n{}\n* assumed: no document gives this value\n\nFabric\n{}",
        platform.name, platform.description.empty() ? "" : ": ", platform.description, named_values_text(platform),
        lines_text(aligned(clocks), "  "), components_text(platform), wires,
        lines_text(fabric_drawing(platform), "  "));
}

Json platform_json(const PlatformDescription& platform) {
    Json clocks = Json::object();
    Json assumed_clocks = Json::array();
    Names gated_clocks;
    for (const ClockDescription& clock : platform.clocks) {
        if (!is_unnamed(clock)) {
            clocks.add(clock.name, format_frequency(clock.frequency));
        }
        if (clock.assumed) {
            assumed_clocks.push(clock.name);
        }
        if (clock.is_gated) {
            gated_clocks.push_back(clock.name);
        }
    }
    Json components = Json::object();
    for (const ComponentDescription& component : platform.components) {
        components.add(component.name, component_json(component, platform));
    }
    const auto as_pair = [](const auto& ends) { return Json::array_of(ends); };
    Json root = Json::object();
    root.add("format", platform_format)
        .add("name", platform.name)
        .add("description", platform.description)
        .add("clocks", clocks)
        .add("assumed_clocks", assumed_clocks)
        .add("components", components)
        .add("links", Json::array_of(link_ends(platform), as_pair));
    if (!platform.triggers.empty()) {
        root.add("triggers", Json::array_of(trigger_ends(platform), as_pair));
    }
    if (!gated_clocks.empty()) {
        root.add("gated_clocks", Json::array_of(gated_clocks));
    }
    return root;
}

std::string platform_list_text(std::span<const PlatformDescription> platforms) {
    return lines_text(aligned(list_of(platforms, [](const auto& each) {
        return std::vector{each.name, each.description};
    })));
}

Json platform_list_json(std::span<const PlatformDescription> platforms) {
    const Json list = Json::array_of(platforms, [](const PlatformDescription& platform) {
        return Json::object().add("name", platform.name).add("description", platform.description);
    });
    return Json::object().add("format", platform_format).add("platforms", list);
}

}  // namespace tracefab
