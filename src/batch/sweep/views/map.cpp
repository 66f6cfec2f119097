#include "batch/sweep/views/map.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "batch/sweep/views/summary.hpp"

namespace tracefab::html {
namespace {

constexpr double map_left = 150;
constexpr double map_top = 44;
constexpr double widest_map = 940;
constexpr double tallest_map = 640;
constexpr double roomy_cell_width = 72;
constexpr double roomy_cell_height = 28;

/// By sweep::outcome_words.
constexpr std::array<std::string_view, sweep::outcome_words.size()> outcome_styles{"good", "warn", "plain", "bad",
                                                                                   "bad",  "idle", "muted", "odd"};

/// Labels every so many cells of that size, so that they keep their distance.
std::size_t label_stride(double cell, double distance) {
    return static_cast<std::size_t>(std::ceil(distance / cell));
}

}  // namespace

Markup sweep_map(const sweep::Results& results) {
    const std::size_t seeds = std::max<std::size_t>(results.seeds, 1);
    const std::size_t columns =
        std::ranges::count_if(
            results.rows, [&](const sweep::Row& row) { return row.values[0].text == results.rows[0].values[0].text; }) /
        seeds;
    const std::size_t lines = results.rows.size() / seeds / columns;
    const double width = std::min(roomy_cell_width, widest_map / static_cast<double>(columns));
    const double height = std::min(roomy_cell_height, tallest_map / static_cast<double>(lines));
    const bool has_room_for_words = width >= 56 && height >= 16;

    std::map<std::size_t, Markup> cells;  // By outcome, and in units of a cell.
    Markup labels(R"(<text x="{}" y="14">{}</text><text x="0" y="{}">{}</text>)", map_left, brief(results.paths[1], 60),
                  map_top - 8, brief(results.paths[0], 20));
    for (std::size_t index = 0; index < lines * columns; ++index) {
        const std::span rows = std::span(results.rows).subspan(index * seeds, seeds);
        const std::size_t line = index / columns;
        const std::size_t column = index % columns;
        const double x = map_left + (static_cast<double>(column) + 0.5) * width;
        const double y = map_top + (static_cast<double>(line) + 0.5) * height + 4;
        cells[sweep::worst_outcome(results, rows)] += Markup("M{} {}h1v1h-1z", column, line);
        if (line == 0 && column % label_stride(width, 56) == 0) {
            labels += Markup(R"(<text class="small middle" x="{}" y="{}">{}</text>)", x, map_top - 8,
                             brief(rows[0].values[1].label, 10));
        }
        if (column == 0 && line % label_stride(height, 16) == 0) {
            labels += Markup(R"(<text class="small end" x="{}" y="{}">{}</text>)", map_left - 8, y,
                             brief(rows[0].values[0].label, 22));
        }
        if (has_room_for_words) {
            labels +=
                Markup(R"(<text class="on middle" x="{}" y="{}">{}</text>)", x, y, sweep::map_cell(results, rows));
        }
    }
    Markup shapes;
    Markup legend;
    for (const auto& [outcome, path] : cells) {
        shapes +=
            Markup(R"(<path class="{}" d="{}" stroke="#fff" stroke-width="{}" vector-effect="non-scaling-stroke"/>)",
                   outcome_styles[outcome], path, std::min(width, height) > 6 ? 1 : 0);
        legend += legend_entry(outcome_styles[outcome],
                               sweep::outcome_words[outcome] == "-" ? "not run" : sweep::outcome_words[outcome]);
    }
    const double all_width = width * static_cast<double>(columns);
    const double all_height = height * static_cast<double>(lines);
    return Markup(
        R"(<figure><svg id="map" role="img" viewBox="0 0 1120 {}" style="min-width:800px"><svg x="{}" y="{}" width="{}" height="{}" viewBox="0 0 {} {}" preserveAspectRatio="none">{}</svg>{}</svg></figure>)"
        R"(<p class="legend">{}<span>* did not meet the config's expectations</span></p>)",
        map_top + all_height + 8, map_left, map_top, all_width, all_height, columns, lines, shapes, labels, legend);
}

}  // namespace tracefab::html
