#include "report/html/run_page.hpp"

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "report/failure.hpp"
#include "report/html/fabric_figure.hpp"
#include "report/html/headline.hpp"
#include "report/html/timeline_figure.hpp"
#include "report/sections/timing.hpp"
#include "report/sections/tracing_cost.hpp"
#include "report/text/summary.hpp"
#include "text/wording.hpp"

namespace tracefab::html {
namespace {

constexpr std::size_t longest_findings = 40'000;

Markup bar_part(std::string_view style, double share) {
    return Markup(R"(<i class="{}" style="width:{}%"></i>)", style, std::min(share, 1.0) * 100);
}

Markup ledger_table(const RunReport& report) {
    const ByteAccount& bytes = report.bytes;
    if (bytes.produced == 0) {
        return {};
    }
    Markup bar;
    Markup rows;
    const auto add = [&](std::string_view style, const std::string& fate, std::uint64_t count) {
        if (count != 0) {
            const double share = share_of(count, bytes.produced);
            bar += bar_part(style, share);
            rows += Markup(R"(<tr><td><i class="{}"></i>{}</td><td>{}</td><td>{}</td></tr>)", style, fate,
                           grouped(count), percentage(share));
        }
    };
    add("good", "Delivered", bytes.delivered);
    for (std::size_t cause = 0; cause < loss_causes.size(); ++cause) {
        const bool is_known = cause != raw(Loss::Unknown);
        add(is_known ? "bad" : "warn", fmt::format("{}: {}", is_known ? "Lost" : "Unknown", loss_causes[cause].meaning),
            bytes.lost[cause]);
    }
    add("warn", "Still in the fabric or in a buffer", bytes.in_flight);
    Markup table(
        R"(<div class="bar">{}</div><table id="ledger"><tr><th>Packet bytes</th><th>Count</th><th>Share</th></tr>{}<tr><th>Produced</th><th>{}</th><th></th></tr></table>)",
        bar, rows, grouped(bytes.produced));
    if (report.instructions.dropped != 0) {
        table += Markup(R"(<p class="note">Overflows cost another {}, which made no bytes.</p>)",
                        counted(report.instructions.dropped, "instruction"));
    }
    return table;
}

std::string why_unknown(const WaitRecord& wait) {
    const bool is_unmet = std::ranges::count(wait.first_timeouts, Time::never(), &TimeoutRecord::came_true) != 0;
    return is_unmet ? "never came" : "came only after a write";
}

Markup wait_row(const WaitRecord& wait) {
    const bool is_known = wait.needed != Time::never();
    const double used = is_known ? share_of(wait.needed.count(), wait.needed_budget.count()) : 1;
    const std::string_view style_in_time = used > 0.5 ? "warn" : "good";
    return Markup(
        R"(<tr><td>{} {}</td><td>{}</td><td>{}</td><td>{}</td><td><div class="bar">{}</div></td><td>{}</td><td>{}</td></tr>)",
        brief(wait.component), brief(wait.name), grouped(wait.count),
        is_known ? rounded_time(wait.needed) : why_unknown(wait), rounded_time(wait.budget),
        bar_part(wait.timeouts != 0 ? "bad" : style_in_time, used), margin_text(wait), grouped(wait.timeouts));
}

/// Says so if it leaves rows out.
Markup table_of_worst(std::string_view id, const Markup& head, const std::vector<Markup>& rows) {
    constexpr std::size_t most_shown = 12;
    if (rows.empty()) {
        return {};
    }
    Markup shown;
    for (const Markup& row : std::span(rows).first(std::min(rows.size(), most_shown))) {
        shown += row;
    }
    return Markup(
        R"(<table id="{}"><tr>{}</tr>{}</table>{})", id, head, shown,
        rows.size() > most_shown
            ? Markup(R"(<p class="note">These are the worst of {}; see report.json.</p>)", grouped(rows.size()))
            : Markup());
}

Markup waits_table(std::vector<WaitRecord> waits) {
    std::ranges::stable_sort(waits, {}, &WaitRecord::margin);
    return table_of_worst("waits",
                          Markup("<th>Wait</th><th>Count</th><th>Needed</th><th>Budget</th><th>Share of the "
                                 "budget</th><th>Margin</th><th>Timeouts</th>"),
                          list_of(waits, wait_row));
}

Markup stalls_table(const RunReport& report) {
    std::vector<Markup> rows;
    for (const CpuStall& stall : report.activity.stalls) {
        rows.emplace_back(
            R"(<tr><td>CPU {}</td><td>{}</td><td>{}</td><td>{}</td><td><div class="bar">{}</div></td></tr>)",
            raw(stall.cpu), rounded_time(stall.running), rounded_time(stall.stalled), percentage(stall.share()),
            bar_part("warn", stall.share()));
    }
    return table_of_worst("stalls", Markup("<th>CPU</th><th>Running</th><th>Stalled</th><th>Share</th><th></th>"),
                          rows);
}

Markup tasks_table(const RunReport& report) {
    std::vector<Markup> rows;
    for (const TaskCost& cost : task_costs(report)) {
        rows.emplace_back("<tr><td>{} ({})</td><td>{}</td><td>{}</td><td>{}</td></tr>", brief(cost.traced->name, 60),
                          raw(cost.traced->id), grouped(cost.traced->instructions), rounded_time(cost.traced->time),
                          against_untraced(cost.slowdown()));
    }
    return rows.size() < 2
               ? Markup()
               : table_of_worst(
                     "tasks",
                     Markup("<th>Task</th><th>Instructions</th><th>Running or ready</th><th>Each instruction</th>"),
                     rows);
}

Markup expectation_note(const RunReport& report) {
    const std::size_t failed = std::ranges::count(report.expectations, false, &ExpectationResult::passed);
    if (failed != 0) {
        return Markup(R"( <b class="bad">{} of {} failed.</b>)", failed,
                      counted(report.expectations.size(), "expectation"));
    }
    const bool is_expected = !report.expectations.empty() && reasons_to_fail(report).empty();
    return is_expected ? Markup(" This is what the config expects.") : Markup();
}

}  // namespace

void write_run_page(const std::filesystem::path& file, const RunReport& report, const PlatformDescription& platform) {
    // In the order of Headline::Tone.
    static constexpr std::array<std::string_view, 3> tones{"good", "warn", "bad"};
    const Headline headline = headline_of(report, platform);
    std::string findings = findings_text(report);
    const std::string subject = brief(findings.substr(0, findings.find('\n')), 400);
    for (const std::string& warning : report.warnings) {
        findings += labelled("Warning", printable(warning));
    }
    Markup body(R"(<header><h1 class="{}"><span>{}</span></h1><p>{}.{}</p></header>)", tones[raw(headline.tone)],
                headline.text, subject, expectation_note(report));
    body += section("Fabric", fabric_figure(report, platform));
    body += section("Timeline", timeline_figure(report, platform));
    body += section("Ledger", ledger_table(report));
    body += section("Stalls", stalls_table(report));
    body += section("Slowdown by task", tasks_table(report));
    body += section("Software's waits", waits_table(report.records.waits));
    body += section("Findings", Markup("<pre>{}</pre>", brief(findings, longest_findings)));
    write_page(file, headline.text, body);
}

}  // namespace tracefab::html
