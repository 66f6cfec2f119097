#include "batch/sweep/views/curves.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "batch/sweep/views/measure_units.hpp"
#include "batch/sweep/views/summary.hpp"
#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "report/html/style.hpp"
#include "text/wording.hpp"

namespace tracefab::html {
namespace {

constexpr double chart_left = 90;
constexpr double chart_right = 1070;
constexpr double chart_top = 28;
constexpr double chart_bottom = 188;
constexpr std::size_t most_charts = 8;
constexpr std::size_t most_dots = 100;

struct Curve {
    std::string name;
    std::vector<const sweep::Row*> rows;
};

sweep::Value last_value(const sweep::Row& row) {
    return row.values.empty() ? sweep::Value{std::to_string(row.seed), row.seed} : row.values.back();
}

std::optional<double> number_in(const Json& value) {
    return value.kind() == Json::Kind::Number ? real_number<double>(value.scalar()) : std::nullopt;
}

/// By text. Numbers lie to scale, which is logarithmic if they span more than a few doublings; words lie evenly.
std::map<std::string, double> positions_of(const sweep::Results& results) {
    std::map<std::string, double> positions;
    const bool are_numbers = std::ranges::all_of(
        results.rows, [](const sweep::Row& row) { return number_in(last_value(row).number).has_value(); });
    for (const sweep::Row& row : results.rows) {
        const sweep::Value value = last_value(row);
        positions.try_emplace(value.text,
                              are_numbers ? *number_in(value.number) : static_cast<double>(positions.size()));
    }
    std::vector<double> sorted = list_of(positions, [](const auto& entry) { return entry.second; });
    std::ranges::sort(sorted);
    const bool is_logarithmic =
        sorted.front() > 0 && sorted[sorted.size() / 2] - sorted.front() < (sorted.back() - sorted.front()) / 3;
    const auto scaled = [is_logarithmic](double amount) { return is_logarithmic ? std::log(amount) : amount; };
    const double range = scaled(sorted.back()) - scaled(sorted.front());
    for (auto& [text, x] : positions) {
        x = std::round(chart_left +
                       (chart_right - chart_left) * (range == 0 ? 0.5 : (scaled(x) - scaled(sorted.front())) / range));
    }
    return positions;
}

std::vector<Curve> curves_of(const sweep::Results& results) {
    std::vector<Curve> curves;
    for (const sweep::Row& row : results.rows) {
        const std::string name = sweep::assignments(
            results.paths, std::span(row.values).first(std::max<std::size_t>(row.values.size(), 1) - 1));
        if (curves.empty() || curves.back().name != name) {
            curves.push_back({name});
        }
        if (row.result != nullptr && row.result->is_finished()) {
            curves.back().rows.push_back(&row);
        }
    }
    return curves;
}

class ChartPainter {
public:
    explicit ChartPainter(const sweep::Results& results)
        : results_(results), positions_(positions_of(results)), curves_(curves_of(results)) {
        left_out_ = curves_.size() - std::min<std::size_t>(curves_.size(), series_colours);
        curves_.resize(curves_.size() - left_out_);
    }

    /// Nothing if the measure is no number, or is zero throughout and may be left out.
    Markup chart(std::size_t measure, bool even_if_zero) const {
        std::vector<std::map<double, Dot>> lines;
        std::optional<std::pair<double, double>> range;
        for (const Curve& curve : curves_) {
            for (const auto& [x, dot] : lines.emplace_back(dots_of(curve, measure))) {
                const auto [low, high] = range.value_or(std::pair{0.0, 0.0});
                range = {std::min(low, dot.value), std::max(high, dot.value)};
            }
        }
        if (!range || (range->first == range->second && !even_if_zero)) {
            return {};
        }
        const double low = range->first;
        const double high = range->second == low ? 1 : range->second;
        const auto y_of = [=](double value) {
            return chart_bottom - (chart_bottom - chart_top) * (value - low) / (high - low);
        };
        Markup shapes = x_axis();
        for (const double value : {low, (low + high) / 2, high}) {
            shapes += Markup(
                R"(<path class="line faint" d="M{0} {1}H{2}"/><text class="small end" x="{3}" y="{1}" dy="4">{4}</text>)",
                chart_left, y_of(value), chart_right, chart_left - 10,
                sweep::amount_text(results_.measures[measure], value));
        }
        for (std::size_t index = 0; index < lines.size(); ++index) {
            Markup points;
            Markup dots;
            for (const auto& [x, dot] : lines[index]) {
                points += Markup("{},{} ", x, y_of(dot.value));
                if (lines[index].size() <= most_dots) {
                    dots += Markup(R"(<circle cx="{}" cy="{}" r="3.5" stroke="currentColor" fill="{}"/>)", x,
                                   y_of(dot.value), dot.has_failed ? "#fff" : "currentColor");
                }
            }
            shapes += Markup(R"(<g class="c{}"><polyline class="line" stroke-width="2" points="{}"/>{}{}</g>)", index,
                             points, dots, answer_line(index));
        }
        return Markup(
            R"(<figure><svg class="chart" role="img" viewBox="0 0 1120 236" style="min-width:800px"><text x="{}" y="14" font-weight="600">{}</text>{}</svg></figure>)",
            chart_left, brief(sweep::measure_title(results_.measures[measure])), shapes);
    }

    Markup legend() const {
        Markup entries;
        for (std::size_t index = 0; curves_.size() > 1 && index < curves_.size(); ++index) {
            entries += legend_entry(fmt::format("c{}", index), brief(curves_[index].name, 100));
        }
        return Markup(R"(<p class="legend">{}<span>a hollow dot did not pass</span>{}{}{}</p>)", entries,
                      results_.findings.empty() ? Markup() : Markup(" <span>a dashed line is an answer</span>"),
                      results_.seeds > 1 && !results_.paths.empty()
                          ? Markup(" <span>each dot is the highest of its seeds</span>")
                          : Markup(),
                      left_out_ != 0 ? Markup(" <span>{} more curves not shown</span>", left_out_) : Markup());
    }

private:
    struct Dot {
        double value = 0;
        bool has_failed = false;
    };

    /// The highest value in each column of pixels.
    std::map<double, Dot> dots_of(const Curve& curve, std::size_t measure) const {
        std::map<double, Dot> dots;
        for (const sweep::Row* row : curve.rows) {
            if (const std::optional<double> value = number_in(row->result->measures[measure])) {
                Dot& dot = dots.try_emplace(positions_.at(last_value(*row).text), Dot{*value}).first->second;
                dot = {std::max(dot.value, *value), dot.has_failed || row->result->status == TestStatus::Failed};
            }
        }
        return dots;
    }

    /// Where the curve's search found the verdict to change.
    Markup answer_line(std::size_t curve) const {
        if (curve >= results_.findings.size() || !results_.findings[curve].fails_at) {
            return {};
        }
        return Markup(R"(<path class="line" stroke-dasharray="4 4" d="M{} {}V{}"/>)",
                      positions_.at(results_.findings[curve].holds_at->text), chart_top, chart_bottom);
    }

    Markup x_axis() const {
        std::map<double, std::string> labels;
        for (const sweep::Row& row : results_.rows) {
            const sweep::Value value = last_value(row);
            labels.try_emplace(positions_.at(value.text), value.label);
        }
        Markup all(R"(<text class="middle" x="{}" y="{}">{}</text>)", (chart_left + chart_right) / 2, chart_bottom + 36,
                   results_.paths.empty() ? "seed" : brief(results_.paths.back()));
        double free_from = 0;
        for (const auto& [x, text] : labels) {
            if (x >= free_from) {
                all += Markup(R"(<text class="small middle" x="{}" y="{}">{}</text>)", x, chart_bottom + 18,
                              brief(text, 12));
                free_from = x + 75;
            }
        }
        return all;
    }

    const sweep::Results& results_;
    std::map<std::string, double> positions_;
    std::vector<Curve> curves_;
    std::size_t left_out_ = 0;
};

}  // namespace

Markup sweep_curves(const sweep::Results& results) {
    const ChartPainter painter(results);
    Markup charts;
    std::size_t count = 0;
    const auto add = [&](std::size_t measure, bool even_if_zero) {
        if (const Markup chart = painter.chart(measure, even_if_zero); !chart.is_empty() && ++count <= most_charts) {
            charts += chart;
        }
    };
    for (std::size_t asked = sweep::standard_measures.size(); asked < results.measures.size(); ++asked) {
        add(asked, true);
    }
    for (const std::string_view name :
         {"bytes.lost", "instructions.dropped", "bytes.in_flight", "workload.slowdown", "bytes.delivered"}) {
        add(std::ranges::find(results.measures, name) - results.measures.begin(), false);
    }
    if (count > most_charts) {
        charts += Markup(R"(<p class="note">{} not drawn; results.csv has all.</p>)",
                         counted(count - most_charts, "more measure"));
    }
    return charts.is_empty() ? charts : painter.legend() += charts;
}

}  // namespace tracefab::html
