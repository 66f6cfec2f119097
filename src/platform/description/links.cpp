#include "platform/description/links.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "platform/description/components.hpp"
#include "platform/description/core_units.hpp"
#include "platform/description/riscv_paths.hpp"

namespace tracefab {
namespace {

enum class Side : std::uint8_t { Output, Input };

struct LinkEnd {
    ComponentDescription* component;
    std::size_t index;  ///< Of the component.
    const PortGroup* ports;
    unsigned number;

    std::string text() const { return link_end_text(*component, *ports, number); }
    std::uint64_t width() const { return component->parameter(ports->width_parameter); }
    bool fits_neighbours() const { return component->type->fits_links && !component->gives_width; }
    /// Returns whether that changed it. A width that the port cannot have does not.
    bool set_width(std::uint64_t bits) const {
        ParameterValue& entry = *find_value(component->parameters, ports->width_parameter);
        return !objection(*entry.info, bits) && std::exchange(entry.value, bits) != bits;
    }
};

struct AtbLink {
    const Json* written;
    LinkEnd from;
    LinkEnd to;
};

std::string_view protocol_name(const LinkEnd& end) {
    return end.ports->is_axi() ? "AXI" : "ATB";
}

class LinkReader {
public:
    explicit LinkReader(PlatformDescription& platform) : platform_(platform) {}

    void add(const Json& link) {
        const std::vector<Json>& ends = link.elements();
        if (ends.size() != 2) {
            throw link.error(R"(a link has two ends; write it like ["etm0", "funnel0.in0"])");
        }
        const LinkEnd from = read_end(ends[0], Side::Output);
        const LinkEnd to = read_end(ends[1], Side::Input);
        if (from.ports->is_axi() != to.ports->is_axi()) {
            throw link.error(fmt::format("{0} has an {1} output, but {2} has an {3} input; link {0} to an {1} input",
                                         from.text(), protocol_name(from), to.text(), protocol_name(to)));
        }
        refuse_loop(link, from, to);
        claim(outputs_, from, ends[0], "a replicator");
        if (!to.ports->one_for_each_link) {
            claim(inputs_, to, ends[1], "a funnel");
        }
        if (!to.ports->is_axi()) {
            atb_links_.push_back({&link, from, to});
        }
        from.component->outputs.push_back({from.number, to.index, to.number});
    }

    void settle_widths(bool may_grow) {
        while (std::ranges::count_if(atb_links_, [may_grow](const AtbLink& link) { return fit(link, may_grow); }) !=
               0) {
        }
    }

    void check_widths() const {
        for (const AtbLink& link : atb_links_) {
            refuse_narrowing(*link.written, link.from, link.to);
        }
    }

    void finish() {
        const std::size_t memory = platform_.index_of(*platform_.first(Role::Memory));
        for (ComponentDescription& component : platform_.components) {
            if (component.type->outputs.is_axi() && component.outputs.empty()) {
                component.outputs.push_back({.target = memory});
            }
            std::ranges::sort(component.outputs, {}, &Connection::output);
            refuse_dead_end(component);
        }
        for (const ComponentDescription& component : platform_.components) {
            refuse_unfed(component);
        }
    }

private:
    /// Where each port of each component was linked.
    using Claims = std::map<std::pair<std::size_t, unsigned>, Place>;

    LinkEnd read_end(const Json& end, Side side) const {
        const std::string_view text = end.string();
        const std::size_t dot = text.find('.');
        const ComponentDescription* found = platform_.find(text.substr(0, dot));
        if (found == nullptr) {
            throw end.error("dangling link: " +
                            unknown_name("component", text.substr(0, dot), component_names(platform_)));
        }
        const std::string_view noun = side == Side::Output ? "output" : "input";
        const PortGroup& ports = side == Side::Output ? found->type->outputs : found->type->inputs;
        const std::vector<std::string> names = port_names(*found, ports);
        if (names.empty()) {
            throw end.error(fmt::format("{} has no {}; a link goes from an output to an input", found->name, noun));
        }
        if (dot == std::string_view::npos && names.size() > 1) {
            throw end.error(fmt::format("{0} has {1} {2}s; name one, from {0}.{3} to {0}.{4}", found->name,
                                        names.size(), noun, names.front(), names.back()));
        }
        const auto port =
            dot == std::string_view::npos ? names.begin() : std::find(names.begin(), names.end(), text.substr(dot + 1));
        if (port == names.end()) {
            throw end.error(fmt::format("dangling link: {} has no {} port {}; use one of: {}", found->name, noun,
                                        in_quotes(text.substr(dot + 1)), fmt::join(names, ", ")));
        }
        const std::size_t index = platform_.index_of(*found);
        return {&platform_.components[index], index, &ports, static_cast<unsigned>(port - names.begin())};
    }

    static void claim(Claims& claims, const LinkEnd& end, const Json& written, std::string_view remedy) {
        const auto [first, is_new] = claims.emplace(std::pair(end.index, end.number), written.place());
        if (!is_new) {
            const bool can_fork = !end.ports->is_axi();
            throw written.error(fmt::format("doubled link: {} is already linked at {}; remove one{}", end.text(),
                                            first->second.text(), can_fork ? fmt::format(", or add {}", remedy) : ""));
        }
    }

    /// Returns whether it changed a width.
    static bool fit(const AtbLink& link, bool may_grow) {
        if (link.from.fits_neighbours()) {
            return link.from.set_width(link.to.width());
        }
        const bool grows = may_grow && !link.to.component->gives_width && link.from.width() > link.to.width();
        return (grows || link.to.fits_neighbours()) && link.to.set_width(link.from.width());
    }

    static void refuse_narrowing(const Json& link, const LinkEnd& from, const LinkEnd& to) {
        if (from.width() > to.width()) {
            throw link.error(fmt::format("{} is {} bits wide, but {} takes {}; {}set {}.{}", from.text(), from.width(),
                                         to.text(), to.width(),
                                         to.component->type->is_core_sink() ? "" : "put a resizer between them, or ",
                                         to.component->name, to.ports->width_parameter));
        }
    }

    void refuse_loop(const Json& link, const LinkEnd& from, const LinkEnd& to) const {
        std::map<std::size_t, std::size_t> reached_from{{to.index, to.index}};
        std::vector<std::size_t> pending{to.index};
        while (!pending.empty()) {
            const std::size_t at = pending.back();
            pending.pop_back();
            for (const Connection& next : platform_.components[at].outputs) {
                if (reached_from.emplace(next.target, at).second) {
                    pending.push_back(next.target);
                }
            }
        }
        if (!reached_from.contains(from.index)) {
            return;
        }
        Names loop{to.component->name};
        for (std::size_t at = from.index; at != to.index; at = reached_from.at(at)) {
            loop.emplace_back(platform_.components[at].name);
        }
        loop.emplace_back(to.component->name);
        throw link.error(fmt::format("this link closes a loop: {}; remove one of its links",
                                     fmt::join(loop.rbegin(), loop.rend(), " -> ")));
    }

    static void refuse_dead_end(const ComponentDescription& component) {
        if ((component.type->makes_trace() || component.type->role == Role::Link) && component.outputs.empty()) {
            throw component.place.error(
                fmt::format("dangling output: {} leads nowhere; link it towards a sink, or remove it", component.name));
        }
    }

    /// A funnel's inputs may all be spare: boards have funnels for sources that we do not model.
    void refuse_unfed(const ComponentDescription& component) const {
        const PortGroup& inputs = component.type->inputs;
        const bool needs_link = inputs.exists() && !inputs.one_for_each_link && inputs.count_parameter.empty();
        if (needs_link && !inputs_.contains({platform_.index_of(component), 0})) {
            throw component.place.error(
                fmt::format("dangling input: nothing leads to {}; add a link to it, or remove it", component.name));
        }
    }

    PlatformDescription& platform_;
    Claims outputs_;
    Claims inputs_;
    std::vector<AtbLink> atb_links_;
};

}  // namespace

void read_links(const Json& list, bool is_extension, PlatformDescription& platform) {
    LinkReader reader(platform);
    for (const Json& link : list.elements()) {
        reader.add(link);
    }
    reader.settle_widths(is_extension);
    reader.finish();
    // No resizer would help a link between parts that cannot be linked at all.
    check_riscv_paths(platform);
    check_core_sinks(platform);
    reader.check_widths();
}

std::string link_end_text(const ComponentDescription& component, const PortGroup& ports, unsigned number) {
    const std::string port = port_names(component, ports).at(number);
    return port == ports.name ? component.name : component.name + "." + port;
}

}  // namespace tracefab
