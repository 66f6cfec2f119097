#include "report/html/fabric_figure.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "report/html/fabric_layout.hpp"
#include "text/wording.hpp"

namespace tracefab::html {
namespace {

constexpr double box_height = 34;
constexpr double row_pitch = 46;
constexpr double column_gap = 84;
constexpr double bend_width = 24;
constexpr double margin = 14;
constexpr double name_letter_width = 7.2;
constexpr std::size_t longest_label = 24;
constexpr std::size_t most_with_tooltips = 2000;

struct Mark {
    std::string_view style;
    std::string word;
};

/// By component.
std::map<std::size_t, Mark> marks_of(const RunReport& report, const PlatformDescription& platform) {
    std::map<std::size_t, Mark> marks;
    if (!report.hang) {
        if (const std::optional<std::size_t> bottleneck = report.activity.bottleneck()) {
            marks[*bottleneck] = {"warn", "bottleneck"};
        }
        return marks;
    }
    for (const Diagnosis::Blockage& blockage : report.hang->blockages) {
        if (const ComponentDescription* component = platform.find(blockage.component);
            component != nullptr && blockage.is_root) {
            marks[platform.index_of(*component)] = {"bad", report.hang->is_deadlock ? "deadlock" : "dead end"};
        }
    }
    return marks;
}

std::string load_label(const LinkLoad& link) {
    const double bytes = std::round(link.bytes_per_beat() * 10) / 10;
    return fmt::format("{}, {} B", link.busy_share < 0.01 ? "<1%" : fmt::format("{:.0f}%", link.busy_share * 100),
                       rounded_number(bytes < 10 ? bytes : std::round(bytes)));
}

class FabricPainter {
public:
    FabricPainter(const RunReport& report, const PlatformDescription& platform)
        : platform_(platform), marks_(marks_of(report, platform)) {
        std::set<std::size_t> notable;
        for (const auto& entry : marks_) {
            notable.insert(entry.first);
        }
        layout_ = lay_out(platform, report.activity.links, notable);
        for (const LinkLoad& link : report.activity.links) {
            if (link.traffic.transfers != 0) {
                used_.insert({link.from, link.to});
            }
        }
        measure_columns();
    }

    Markup figure() const {
        Markup shapes;
        double rows = 0;
        for (const FabricLayout::Edge& edge : layout_.edges) {
            shapes += edge_shape(edge);
            rows = std::max(rows, clear_row_for(edge));
        }
        for (const FabricLayout::Node& node : layout_.nodes) {
            shapes += node_shape(node);
            rows = std::max(rows, node.row);
        }
        // A long fabric shrinks a little, and then scrolls.
        constexpr double least_scale = 0.7;
        const double width = lefts_.back() - column_gap + margin;
        return Markup(
            R"(<figure><svg id="fabric" role="img" viewBox="0 0 {0} {1}" style="max-width:{0}px;min-width:{2}px">{3}</svg></figure>)",
            width, rows * row_pitch + box_height + 2 * margin, width * least_scale, shapes);
    }

private:
    std::string label_of(const FabricLayout::Node& node) const {
        const ComponentDescription& first = platform_.components[node.components.front()];
        return node.components.size() == 1 ? brief(first.name, longest_label)
                                           : fmt::format("{} \u00d7 {}", node.components.size(), first.type->name);
    }

    Mark mark_of(const FabricLayout::Node& node) const {
        const ComponentDescription& first = platform_.components[node.components.front()];
        Mark mark{"idle", node.components.size() == 1 ? std::string(first.type->name)
                                                      : brief(first.name, longest_label) + ", ..."};
        for (const std::size_t component : node.components) {
            if (marks_.contains(component)) {
                return marks_.at(component);
            }
            mark.style = used_.contains(component) ? "plain" : mark.style;
        }
        return mark;
    }

    void measure_columns() {
        std::map<std::size_t, std::size_t> letters;
        for (const FabricLayout::Node& node : layout_.nodes) {
            letters[node.column] = std::max({letters[node.column], label_of(node).size(), mark_of(node).word.size()});
        }
        for (const auto& [column, count] : letters) {
            lefts_.push_back(lefts_.back() + static_cast<double>(count + 2) * name_letter_width + column_gap);
        }
    }

    double right_of(const FabricLayout::Node& node) const { return lefts_[node.column + 1] - column_gap; }
    static double middle_of(const FabricLayout::Node& node) { return margin + node.row * row_pitch + box_height / 2; }

    Markup node_shape(const FabricLayout::Node& node) const {
        const Mark mark = mark_of(node);
        const double left = lefts_[node.column];
        const double centre = (left + right_of(node)) / 2;
        return Markup(
            R"(<g class="{}"><rect class="box" x="{}" y="{}" width="{}" height="{}" rx="5"/>)"
            R"(<text class="middle" x="{}" y="{}">{}</text><text class="middle small" x="{}" y="{}">{}</text></g>)",
            mark.style, left, middle_of(node) - box_height / 2, right_of(node) - left, box_height, centre,
            middle_of(node) - 2, label_of(node), centre, middle_of(node) + 11, mark.word);
    }

    Markup tooltip_of(const LinkLoad& link, std::size_t among) const {
        if (layout_.edges.size() > most_with_tooltips) {
            return {};
        }
        return Markup(
            "<title>{} to {}{}: {}, {} bytes in a beat{}, at most busy for {} of the cycles and stalled for {}</title>",
            brief(platform_.components[link.from].name, longest_label),
            brief(platform_.components[link.to].name, longest_label),
            among > 1 ? fmt::format(", the most loaded of {}", among) : "", rounded_size(link.traffic.bytes),
            rounded_number(link.bytes_per_beat()), link.width != 0 ? fmt::format(" of {}", link.width) : "",
            percentage(link.busy_share), percentage(link.stalled_share));
    }

    std::string_view style_of(const LinkLoad& link) const {
        if (marks_.contains(link.from) && marks_.contains(link.to)) {
            return "bad";
        }
        if (link.stalled_share >= LinkLoad::held_up) {
            return "warn";
        }
        return link.traffic.transfers == 0 ? "idle" : "plain";
    }

    /// An edge that skips columns runs below any box that is in its way.
    double clear_row_for(const FabricLayout::Edge& edge) const {
        const FabricLayout::Node& from = layout_.nodes[edge.from];
        const std::size_t end = layout_.nodes[edge.to].column;
        double row = from.row;
        const auto is_in_the_way = [&](const FabricLayout::Node& node) {
            return node.column > from.column && node.column < end &&
                   std::abs(node.row - row) * row_pitch <= box_height / 2;
        };
        while (end > from.column + 1 && std::ranges::any_of(layout_.nodes, is_in_the_way)) {
            row += 0.5;
        }
        return row;
    }

    Markup edge_shape(const FabricLayout::Edge& edge) const {
        const LinkLoad& link = *std::ranges::max(
            edge.links, {}, [](const LinkLoad* each) { return each->busy_share + each->stalled_share; });
        const FabricLayout::Node& from = layout_.nodes[edge.from];
        const FabricLayout::Node& to = layout_.nodes[edge.to];
        const bool is_used = link.traffic.transfers != 0;
        const double thickness = is_used ? 2 + 6 * link.busy_share : 1;
        const double left = lefts_[to.column];
        const double bend = left - bend_width;
        const double row = clear_row_for(edge);
        const bool is_diverted = row != from.row;
        const double level = middle_of(from) + (row - from.row) * row_pitch;
        // Edges that leave one node lie on top of each other until they part.
        const bool has_parted = std::ranges::count(layout_.edges, edge.from, &FabricLayout::Edge::from) > 1 &&
                                (to.row != from.row || is_diverted);
        const Markup label(R"(<text class="small {}" x="{}" y="{}">{}</text>)", has_parted ? "end" : "",
                           has_parted ? left - 2 : right_of(from) + 3,
                           has_parted ? (is_diverted ? level : middle_of(to)) + 12 + thickness / 2
                                      : middle_of(from) - 3 - thickness / 2,
                           load_label(link));
        return Markup(
            R"(<g class="{0}">{1}<path class="line" stroke-width="{2}" d="M{3} {9}{10}H{5}C{6} {4} {5} {7} {6} {7}"/>{8}</g>)",
            style_of(link), tooltip_of(link, edge.links.size()), thickness, right_of(from), level, bend, left,
            middle_of(to), is_used ? label : Markup(), middle_of(from),
            is_diverted ? Markup("L{} {}", right_of(from) + column_gap / 2, level) : Markup());
    }

    const PlatformDescription& platform_;
    std::map<std::size_t, Mark> marks_;
    FabricLayout layout_;
    std::set<std::size_t> used_;
    std::vector<double> lefts_{margin};  ///< Of each column, and of one more.
};

}  // namespace

Markup fabric_figure(const RunReport& report, const PlatformDescription& platform) {
    if (report.activity.links.empty()) {
        return {};
    }
    return Markup(
        R"({}<p class="legend">{}{}{}{}<br/>A link's load is the share of its cycles with a transfer, in its busiest 10 us; in a long run, between two samples. Beside it are the mean bytes in a beat.</p>)",
        FabricPainter(report, platform).figure(), legend_entry("plain", "carried trace"), legend_entry("idle", "idle"),
        legend_entry("warn", "stalled for a tenth of the time or more"),
        report.hang ? legend_entry("bad", "can never go on") : Markup());
}

}  // namespace tracefab::html
