#include "report/html/timeline_figure.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "host/lists.hpp"
#include "report/html/style.hpp"
#include "report/html/time_axis.hpp"
#include "report/sections/gaps.hpp"
#include "text/wording.hpp"

namespace tracefab::html {
namespace {

constexpr double timeline_width = 1120;
constexpr double lanes_left = 170;
constexpr double lanes_right = timeline_width - 30;
constexpr double lanes_top = 22;
constexpr double lane_gap = 5;
constexpr double marks_height = 14;
constexpr std::size_t most_cpu_lanes = 128;
constexpr std::size_t most_named_cpus = 16;
constexpr std::size_t most_buffer_lanes = 8;

using Slices = std::vector<const TaskSlice*>;

std::vector<TimeAxis::Span> busy_spans(const RunReport& report) {
    std::vector<TimeAxis::Span> spans;
    for (const TaskSlice& slice : report.records.slices.all()) {
        if (slice.kind != TaskSlice::Kind::Daemon) {
            spans.push_back({slice.start, slice.end});
        }
    }
    // Beside tasks, the trickle of trace while many CPUs are set up is of no interest.
    for (const FillHistory& history :
         spans.empty() ? std::span(report.activity.fills) : std::span<const FillHistory>()) {
        for (const FillSample& sample : history.samples) {
            spans.push_back({sample.time, sample.time});
        }
    }
    for (const HarvestRecord& harvest : report.records.harvests) {
        spans.push_back({harvest.time, harvest.time});
    }
    for (const WaitRecord& wait : report.records.waits) {
        for (const TimeoutRecord& timeout : wait.first_timeouts) {
            spans.push_back({timeout.start, timeout.start + wait.budget});
        }
    }
    return spans;
}

std::string peak_label(const FillSample& peak) {
    if (peak.is_full()) {
        return "full at " + rounded_size(peak.fill.capacity);
    }
    return "peak " + rounded_size(peak.fill.level) +
           (peak.fill.capacity == BufferFill::not_yet_known ? "" : " of " + rounded_size(peak.fill.capacity));
}

/// A row of pixels, each in the style that was painted on it last.
class Strip {
public:
    void paint(double left, double right, const std::string& style) {
        const auto first = static_cast<std::size_t>(left);
        std::fill(pixels_.begin() + static_cast<std::ptrdiff_t>(first),
                  pixels_.begin() + static_cast<std::ptrdiff_t>(std::max(first + 2, static_cast<std::size_t>(right))),
                  style);
    }

    Markup shapes(double top, double height) const {
        std::map<std::string, Markup> paths;
        for (auto run = pixels_.begin(); run != pixels_.end();) {
            const auto end =
                std::find_if(run, pixels_.end(), [&run](const std::string& style) { return style != *run; });
            paths[*run] += Markup("M{} {}h{}", run - pixels_.begin(), top + height / 2, end - run);
            run = end;
        }
        paths.erase("");
        Markup all(R"(<rect class="faint" x="{}" y="{}" width="{}" height="{}" opacity=".6"/>)", lanes_left, top,
                   lanes_right - lanes_left, height);
        for (const auto& [style, path] : paths) {
            all += Markup(R"(<path class="line {}" stroke-width="{}" d="{}"/>)", style, height, path);
        }
        return all;
    }

private:
    std::vector<std::string> pixels_{static_cast<std::size_t>(timeline_width)};
};

class TimelinePainter {
public:
    TimelinePainter(const RunReport& report, const PlatformDescription& platform)
        : report_(report), platform_(platform), axis_(busy_spans(report), report.time, lanes_left, lanes_right) {
        add_cpus();
        add_buffers();
        add_harvests();
        add_gaps();
        add_faults();
    }

    Markup figure() const {
        if (lanes_.is_empty()) {
            return {};
        }
        return Markup(
            R"(<figure><svg id="timeline" role="img" viewBox="0 0 {} {}" style="min-width:800px">{}{}{}</svg></figure><p class="legend">{}</p>)",
            timeline_width, top_, grid(), lanes_, breaks(), legend_);
    }

private:
    Markup grid() const {
        Markup all;
        for (const TimeAxis::Tick& tick : axis_.ticks()) {
            all += Markup(
                R"(<path class="line faint" d="M{0} 15V{1}"/><text class="small middle" x="{0}" y="11">{2}</text>)",
                tick.x, top_, tick.label);
        }
        return all;
    }

    Markup breaks() const {
        Markup all;
        for (const TimeAxis::Piece& piece : axis_.pieces()) {
            if (piece.is_squeezed) {
                all += Markup(
                    R"(<rect class="muted" x="{}" y="15" width="{}" height="{}" fill="#fff" fill-opacity=".7" stroke="currentColor" stroke-dasharray="3"><title>{} squeezed</title></rect>)",
                    piece.left, piece.right - piece.left, top_ - 16, rounded_time(piece.span.end - piece.span.start));
            }
        }
        return all.is_empty() ? all : Markup("<g>{}</g>", all);
    }

    void add_lane(std::string_view name, double height, const Markup& shapes, double gap = lane_gap) {
        if (!name.empty()) {
            lanes_ += Markup(R"(<text class="end" x="{}" y="{}">{}</text>)", lanes_left - 8,
                             top_ + std::min(height, 18.0) / 2 + 4, brief(name, 18));
        }
        lanes_ += shapes;
        top_ += height + gap;
    }

    std::string style_of(const TaskSlice& slice) {
        if (slice.kind != TaskSlice::Kind::Workload) {
            return slice.kind == TaskSlice::Kind::Daemon ? "idle" : "muted";
        }
        const auto [entry, is_new] = task_numbers_.try_emplace(slice.task, task_numbers_.size());
        std::string style = fmt::format("c{}", entry->second % series_colours);
        if (is_new && entry->second < series_colours) {
            legend_ += legend_entry(
                style, fmt::format("{} ({})", brief(report_.records.slices.name_of(slice), 24), raw(slice.task)));
        }
        return style;
    }

    /// What fits of the task's name.
    Markup caption_of(const TaskSlice& slice) const {
        constexpr double letter_width = 6.8;
        const auto letters = static_cast<std::size_t>((axis_.x_of(slice.end) - axis_.x_of(slice.start)) / letter_width);
        if (letters < 5) {
            return {};
        }
        return Markup(R"(<text class="on" x="{}" y="{}">{}</text>)", axis_.x_of(slice.start) + 3, top_ + 13,
                      brief(report_.records.slices.name_of(slice), letters - 1));
    }

    void add_cpus() {
        std::map<CpuId, Slices> by_cpu;
        for (const TaskSlice& slice : report_.records.slices.all()) {
            by_cpu[slice.cpu].push_back(&slice);
        }
        const bool is_crowded = by_cpu.size() > most_named_cpus;
        const double height = is_crowded ? 3 : 18;
        std::size_t shown = 0;
        for (auto lane = by_cpu.begin(); lane != by_cpu.end() && shown < most_cpu_lanes; ++lane, ++shown) {
            Strip strip;
            Markup captions;
            for (const TaskSlice* slice : lane->second) {
                strip.paint(axis_.x_of(slice->start), axis_.x_of(slice->end), style_of(*slice));
                captions += is_crowded ? Markup() : caption_of(*slice);
            }
            add_lane(is_crowded && shown % 8 != 0 ? "" : fmt::format("CPU {}", raw(lane->first)), height,
                     strip.shapes(top_, height) += captions, is_crowded ? 0 : lane_gap);
        }
        top_ += is_crowded ? 2 * lane_gap : 0;
        if (shown != 0) {
            note(task_numbers_.size() > series_colours, counted(task_numbers_.size(), "task") + " share these colours");
            legend_ += legend_entry("idle", "perf and workers");
        }
        if (report_.records.slices.grain() != Time{}) {
            legend_ += legend_entry("muted", "several tasks within " + rounded_time(report_.records.slices.grain()));
        }
        note(by_cpu.size() > shown, counted(by_cpu.size() - shown, "more CPU") + " not shown");
    }

    void note(bool applies, std::string_view text) { legend_ += applies ? Markup("<span>{}</span> ", text) : Markup(); }

    void add_buffer(const FillHistory& history) {
        constexpr double height = 40;
        const BufferFill peak = history.peak().fill;
        // A few frames in a FIFO should not look like a flood.
        const std::uint64_t scale = std::max(peak.level, std::min(peak.capacity, kibibyte));
        const auto y_of = [&](std::uint64_t level) { return top_ + height * (1 - share_of(level, scale)); };
        struct Levels {
            std::uint64_t highest = 0;
            std::uint64_t last = 0;
        };
        std::map<double, Levels> columns;
        for (const FillSample& sample : history.samples) {
            Levels& levels = columns[std::floor(axis_.x_of(sample.time))];
            levels = {std::max(levels.highest, sample.fill.level), sample.fill.level};
        }
        Markup outline;
        for (const auto& [x, levels] : columns) {
            outline += Markup("H{}V{}V{}", x, y_of(levels.highest), y_of(levels.last));
        }
        const Markup full(R"(<path class="line bad" stroke-dasharray="4" d="M{} {}H{}"/>)", lanes_left, top_,
                          lanes_right);
        add_lane(
            platform_.components[history.component].name, height,
            Markup(
                R"(<path class="area plain" d="M{0} {1}{2}H{3}V{1}Z"/>{4}<text class="small end" x="{5}" y="{6}">{7}</text>)",
                lanes_left, top_ + height, outline, lanes_right, history.peak().is_full() ? full : Markup(),
                lanes_left - 8, top_ + 28, peak_label(history.peak())),
            2 * lane_gap);
    }

    void add_buffers() {
        auto fullest = list_of(report_.activity.fills, [](const FillHistory& each) { return &each; });
        if (fullest.size() > most_buffer_lanes) {
            std::ranges::stable_sort(fullest, std::greater{}, [](const FillHistory* each) {
                return share_of(each->peak().fill.level, each->peak().fill.capacity);
            });
            fullest.resize(most_buffer_lanes);
            std::erase_if(fullest, [](const FillHistory* each) { return each->peak().fill.level < kibibyte; });
            note(true, counted(report_.activity.fills.size() - fullest.size(), "emptier buffer") + " not shown");
        }
        for (const FillHistory* history : fullest) {
            add_buffer(*history);
        }
    }

    void add_harvests() {
        Strip strip;
        const auto style_for = [](const HarvestRecord& harvest) {
            if (harvest.truncated) {
                return "warn";
            }
            if (harvest.has_collided) {
                return "bad";
            }
            return harvest.size == 0 ? "idle" : "good";
        };
        // What matters most goes on top.
        for (const auto& [style, meaning] : {std::pair<std::string, std::string>{"idle", "empty harvest"},
                                             {"good", "harvest"},
                                             {"bad", "harvest after a collision"},
                                             {"warn", "truncated harvest"}}) {
            bool is_used = false;
            for (const HarvestRecord& harvest : report_.records.harvests) {
                if (style == style_for(harvest)) {
                    strip.paint(axis_.x_of(harvest.time), axis_.x_of(harvest.time), style);
                    is_used = true;
                }
            }
            legend_ += is_used ? legend_entry(style, meaning) : Markup();
        }
        if (!report_.records.harvests.empty()) {
            add_lane(counted(report_.records.harvests.size(), "harvest"), marks_height,
                     strip.shapes(top_, marks_height));
        }
    }

    Markup bar(std::string_view style, Time start, Time end, std::string_view tooltip) const {
        return Markup(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>)", style,
                      axis_.x_of(start), top_, std::max(2.0, axis_.x_of(end) - axis_.x_of(start)), marks_height,
                      tooltip);
    }

    void add_bars(std::string_view name, const Markup& bars) {
        if (!bars.is_empty()) {
            add_lane(name, marks_height, Strip().shapes(top_, marks_height) += bars);
        }
    }

    /// All gaps, or those of one cause.
    Markup gap_shapes(std::optional<std::string_view> cause) const {
        Strip strip;
        for (const GapCluster& cluster : report_.gaps.history.clusters()) {
            if (cause.value_or(cluster.cause.name) == cluster.cause.name) {
                strip.paint(axis_.x_of(cluster.start), axis_.x_of(cluster.end), "bad");
            }
        }
        return strip.shapes(top_, marks_height);
    }

    void add_gaps() {
        if (report_.gaps.count == 0) {
            return;
        }
        Markup bars = gap_shapes({});
        for (const Gap& gap : report_.gaps.listed) {
            bars += bar(
                "bad", gap.start, gap.end,
                fmt::format("{} of task {} on CPU {}, from {} to {}: {}; {}", counted(gap.instructions, "instruction"),
                            raw(gap.task), raw(gap.cpu), brief(gap.first_function, 60), brief(gap.last_function, 60),
                            gap.cause.meaning, place_of(gap)));
        }
        add_lane(counted(report_.gaps.count, "gap"), marks_height, Markup(R"(<g id="gaps">{}</g>)", bars));
        note(report_.gaps.count > report_.gaps.listed.size(),
             fmt::format("all gaps are drawn; point at the first {} for details", grouped(Gaps::most_listed)));
        std::set<std::string_view> causes;
        for (const GapCluster& cluster : report_.gaps.history.clusters()) {
            causes.insert(cluster.cause.name);
        }
        if (causes.size() > 1) {
            for (const std::string_view cause : causes) {
                add_lane(cause, marks_height, gap_shapes(cause));
            }
        }
    }

    void add_faults() {
        constexpr std::size_t most_timeouts = 1000;
        Markup bars;
        std::size_t count = 0;
        std::uint64_t all = 0;
        for (const WaitRecord& wait : report_.records.waits) {
            all += wait.timeouts;
            for (const TimeoutRecord& timeout : wait.first_timeouts) {
                bars += ++count <= most_timeouts ? bar("warn", timeout.start, timeout.start + wait.budget,
                                                       brief(wait.component + " " + wait.name, 60))
                                                 : Markup();
            }
        }
        add_bars("timeouts", bars);
        const std::size_t shown = std::min(count, most_timeouts);
        note(all > shown,
             fmt::format("only {} of {} are drawn: each wait's first", grouped(shown), counted(all, "timeout")));
        if (report_.hang) {
            add_bars("hang",
                     bar("bad", report_.hang->since, report_.time, "since " + rounded_time(report_.hang->since)));
        }
        note(std::ranges::any_of(axis_.pieces(), &TimeAxis::Piece::is_squeezed), "dashed: quiet time, squeezed");
    }

    const RunReport& report_;
    const PlatformDescription& platform_;
    TimeAxis axis_;
    Markup lanes_;
    Markup legend_;
    double top_ = lanes_top;
    std::map<TaskId, std::size_t> task_numbers_;
};

}  // namespace

Markup timeline_figure(const RunReport& report, const PlatformDescription& platform) {
    return TimelinePainter(report, platform).figure();
}

}  // namespace tracefab::html
