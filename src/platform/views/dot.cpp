#include "platform/views/dot.hpp"

#include <fmt/ranges.h>

#include <map>
#include <set>
#include <utility>

#include "text/utf8.hpp"

namespace tracefab {
namespace {

/// A user's text inside a label, in lines of about `width`.
std::string label_text(std::string_view text, std::size_t width) {
    // Graphviz refuses a string of more than 16 KiB.
    static constexpr std::size_t longest = 2000;
    std::string label;
    std::size_t column = 0;
    for (const char letter : text) {
        if (label.size() >= longest && !continues_a_character(letter)) {
            return label + "...";
        }
        if (++column > width && letter == ' ') {
            label += "\\n";
            column = 0;
        } else if (letter == '&') {
            label += "&amp;";
        } else if (letter == '"' || letter == '\\') {
            label += {'\\', letter};
        } else {
            label += letter;
        }
    }
    return label;
}

std::string_view fill_colour(Role role) {
    switch (role) {
        case Role::Source:
        case Role::SystemSource: return "#dbeafe";
        case Role::Sink: return "#dcfce7";
        case Role::Link: return "#fef9c3";
        default: return "#f3f4f6";
    }
}

std::string dot_node(const ComponentDescription& component, const PlatformDescription& platform) {
    std::string label = fmt::format("{}\\n{}", component.name, component.type->name);
    if (const ParameterValue* size = find_value(component.parameters, "size")) {
        label += ", " + format_value(*size->info, size->value);
    }
    label += ", " + format_frequency(platform.frequency_of(component));
    if (component.base) {
        label += fmt::format("\\n{:#x}", raw(*component.base));
    }
    if (!component.description.empty()) {
        label += "\\n" + label_text(component.description, 20);
    }
    return fmt::format("  \"{}\" [label=\"{}\", fillcolor=\"{}\"];\n", component.name, label,
                       fill_colour(component.type->role));
}

/// Empty where the ports are not numbered.
std::string port_label(const ComponentDescription& component, const PortGroup& ports, unsigned number) {
    const std::string port = port_names(component, ports).at(number);
    return port == ports.name ? "" : port;
}

}  // namespace

std::string platform_dot(const PlatformDescription& platform) {
    std::set<std::size_t> wired;
    std::string edges;
    const auto add_edge = [&](std::size_t from, std::size_t to, const std::string& attributes) {
        wired.insert({from, to});
        edges += fmt::format("  \"{}\" -> \"{}\" [{}];\n", platform.components[from].name, platform.components[to].name,
                             attributes);
    };
    const std::vector<const ComponentDescription*> cpus = platform.with_role(Role::Cpu);
    for (const ComponentDescription& from : platform.components) {
        if (from.type->role == Role::Source || from.type->is_core_cti) {
            add_edge(platform.index_of(*cpus.at(raw(*from.cpu))), platform.index_of(from), "style=dotted");
        }
        for (const Connection& link : from.outputs) {
            const ComponentDescription& to = platform.target(link);
            const std::string output = port_label(from, from.type->outputs, link.output);
            const std::string input = port_label(to, to.type->inputs, link.input);
            add_edge(platform.index_of(from), link.target,
                     fmt::format("label=\"{}{}{}\"{}", output, output.empty() || input.empty() ? "" : " to ", input,
                                 to.type->inputs.is_axi() ? ", penwidth=2" : ""));
        }
    }
    // One edge for each pair of components keeps a CTI's many wires from hiding the fabric.
    std::map<std::pair<std::size_t, std::size_t>, std::vector<std::string>> triggers;
    for (const auto& [from, to] : platform.triggers) {
        triggers[{from.component, to.component}].push_back(fmt::format("{} to {}", from.pin, to.pin));
    }
    for (const auto& [ends, pins] : triggers) {
        add_edge(ends.first, ends.second,
                 fmt::format("label=\"{}\", style=dashed, color=gray50, fontcolor=gray40, weight=0",
                             fmt::join(pins, "\\n")));
    }
    std::string nodes;
    for (const std::size_t index : wired) {
        nodes += dot_node(platform.components[index], platform);
    }
    return fmt::format(R"(digraph fabric {{
  graph [label="{}\n{}", labelloc=t, rankdir=LR, ranksep=0.25, fontname=Helvetica];
  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=11];
  edge [fontname=Helvetica, fontsize=9];
{}{}}}
)",
                       label_text(platform.name, 100), label_text(platform.description, 100), nodes, edges);
}

}  // namespace tracefab
