#include "report/html/headline.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "report/html/markup.hpp"
#include "text/wording.hpp"
#include "verify/audit.hpp"

namespace tracefab::html {
namespace {

struct Shortfall {
    double share = 0;
    std::string text;
};

std::string hang_headline(const Diagnosis& hang) {
    std::set<std::string> roots;
    std::string first_text;
    for (const Diagnosis::Blockage& blockage : hang.blockages) {
        if (blockage.is_root) {
            roots.insert(blockage.component);
            first_text = first_text.empty() ? blockage.text : first_text;
        }
    }
    if (hang.is_deadlock && !hang.is_of_workload && roots.size() > 1) {
        return fmt::format("Deadlock at {}: {} wait for each other", rounded_time(hang.since),
                           brief(fmt::to_string(fmt::join(roots, " and "))));
    }
    return fmt::format("Hang at {}: {}", rounded_time(hang.since), brief(first_text));
}

/// A FIFO fills without wrapping, so the buffer must also have counted a wrap.
std::optional<std::string> first_wrap(const RunReport& report) {
    std::map<Time, std::string> wraps;
    for (const FillHistory& history : report.activity.fills) {
        const ComponentCounters& buffer = report.components[history.component];
        const auto full = std::ranges::find_if(history.samples, &FillSample::is_full);
        if (full != history.samples.end() && buffer.value_of("wraps") != 0) {
            wraps.emplace(full->time, buffer.name);
        }
    }
    if (wraps.empty()) {
        return std::nullopt;
    }
    return fmt::format("{} wrapped at {}", wraps.begin()->second, rounded_time(wraps.begin()->first));
}

Shortfall lost_bytes(const RunReport& report) {
    const ByteAccount& bytes = report.bytes;
    const auto cause = static_cast<Loss>(std::ranges::max_element(bytes.lost) - bytes.lost.begin());
    const std::optional<std::string> wrap = cause == Loss::Wrap ? first_wrap(report) : std::nullopt;
    const double share = share_of(bytes.total_lost(), bytes.produced);
    if (cause == Loss::Unknown) {
        return {share, "The fate of the trace is unknown, since the command kept no perf.data and no dump"};
    }
    return {share,
            fmt::format("{} lost: {}", percentage(share), wrap.value_or(std::string(loss_causes[raw(cause)].meaning)))};
}

Shortfall dropped_instructions(const RunReport& report, const PlatformDescription& platform) {
    const double share =
        share_of(report.instructions.dropped, report.instructions.dropped + report.instructions.traced);
    const std::optional<std::size_t> bottleneck = report.activity.bottleneck();
    return {share, fmt::format("{} lost: the tracer's FIFO overflowed {}{}", percentage(share),
                               counted(report.overflows, "time"),
                               bottleneck ? ", held up by " + platform.components[*bottleneck].name : "")};
}

Shortfall untraced_instructions(const RunReport& report) {
    const double share =
        share_of(report.gaps.untraced, report.gaps.untraced + report.instructions.traced + report.instructions.dropped);
    return {share, fmt::format("{} never traced: {}", percentage(share), report.gaps.why_untraced)};
}

/// Those whose bytes are in the files.
Shortfall unfollowed_instructions(const RunReport& report) {
    const InstructionCounts& counts = report.instructions;
    const double misleading = share_of(counts.misleading, counts.misleading + counts.delivered);
    Shortfall worst{misleading, percentage(misleading) + " of what decodes never ran there"};
    for (const MissingCount& missing : report.instructions.missing_by_cause) {
        const double share = share_of(missing.instructions, report.instructions.traced);
        if (share > worst.share && verify::is_of_delivered_bytes(missing.cause)) {
            worst = {share, fmt::format("{} does not decode: {}", percentage(share), missing.cause.meaning)};
        }
    }
    return worst;
}

/// What is amiss in a run that lost nothing.
std::string other_trouble(const RunReport& report) {
    for (const WaitRecord& wait : report.records.waits) {
        if (wait.timeouts != 0) {
            return fmt::format("the wait for {} of {} timed out", brief(wait.name), wait.component);
        }
    }
    if (!report.misuse.empty()) {
        return fmt::format("software misused {}.{}", report.misuse.front().component,
                           report.misuse.front().register_name);
    }
    if (report.bytes.in_flight != 0) {
        return percentage(share_of(report.bytes.in_flight, report.bytes.produced)) + " of the trace was never read out";
    }
    if (report.outcome == Outcome::Limit) {
        return report.ending_signal != 0 ? "the run was interrupted" : "the run was stopped at its limit";
    }
    if (std::ranges::count(report.expectations, false, &ExpectationResult::passed) != 0) {
        return "the run is not as expected";
    }
    if (report.bytes.repeated != 0) {
        return counted(report.bytes.repeated, "byte") + " came more than once";
    }
    if (report.activity.stalls.empty()) {
        return "";
    }
    const CpuStall& worst = report.activity.stalls.front();
    return fmt::format("CPU {} was stalled for {} of its running time", raw(worst.cpu), percentage(worst.share()));
}

Headline headline_of_trace(const RunReport& report, const PlatformDescription& platform) {
    using enum Headline::Tone;
    if (report.hang) {
        return {Bad, hang_headline(*report.hang)};
    }
    const auto empty = std::ranges::find_if(report.session_summaries,
                                            [](const SessionSummary& each) { return !each.why_empty.empty(); });
    const std::string why_empty =
        empty != report.session_summaries.end() ? "A trace is empty, since " + brief(empty->why_empty, 200) : "";
    if (report.verdict && report.verdict->failure) {
        if (report.verdict->failure->ends_with(verify::empty_trace_failure) && !why_empty.empty()) {
            return {Bad, why_empty};
        }
        return {Bad, "The trace does not decode as it ran: " + brief(*report.verdict->failure)};
    }
    if (!report.headline.empty()) {
        return {Bad, report.headline + brief(report.headline_cause, 200)};
    }
    const Shortfall worst = std::ranges::max(std::array{lost_bytes(report), dropped_instructions(report, platform),
                                                        untraced_instructions(report), unfollowed_instructions(report)},
                                             {}, &Shortfall::share);
    if (worst.share > 0) {
        return {Bad, worst.text};
    }
    if (!report.other_loss.empty()) {
        return {Bad, "No bytes were lost, but " + report.other_loss};
    }
    if (!why_empty.empty()) {
        return {Doubtful, why_empty};
    }
    const std::string result = report.bytes.produced != 0 ? "Nothing lost" : "No trace was made";
    if (const std::string trouble = other_trouble(report); !trouble.empty()) {
        return {Doubtful, result + (report.bytes.produced != 0 ? ", but " : ", and ") + trouble};
    }
    if (report.bytes.produced == 0) {
        return {report.has_trace && report.silence != Findings::Silence::IsMeant ? Doubtful : Good,
                report.has_trace ? result : "Sampled without trace"};
    }
    return {Good, fmt::format("{}: {}{} in {}", result, counted(report.instructions.traced, "instruction"),
                              report.messages.traced != 0 ? " and " + counted(report.messages.traced, "message") : "",
                              counted(report.bytes.produced, "byte"))};
}

}  // namespace

Headline headline_of(const RunReport& report, const PlatformDescription& platform) {
    Headline headline = headline_of_trace(report, platform);
    if (report.has_program_failed()) {
        headline.text = fmt::format("The program {}. {}", report.program.text(), headline.text);
        headline.tone = headline.tone == Headline::Tone::Good ? Headline::Tone::Doubtful : headline.tone;
    }
    return headline;
}

}  // namespace tracefab::html
