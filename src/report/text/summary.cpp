#include "report/text/summary.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "report/sections/faults.hpp"
#include "report/sections/gaps.hpp"
#include "report/sections/messages.hpp"
#include "report/sections/samples.hpp"
#include "report/sections/timing.hpp"
#include "report/sections/tracing_cost.hpp"
#include "report/text/open_commands.hpp"
#include "text/shell_words.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

std::string traced_lines(const RunReport& report) {
    const InstructionCounts& counts = report.instructions;
    const double bits = 8.0 * static_cast<double>(report.bytes.produced - report.messages.bytes);
    const std::string density =
        counts.traced == 0 ? "" : fmt::format(" ({:.2f} bits each)", bits / static_cast<double>(counts.traced));
    std::string delivered =
        counted(report.bytes.delivered, "byte") + (report.sink.empty() ? "" : " through " + report.sink);
    if (counts.missing != 0) {
        const bool exact = counts.is_exact;
        delivered += fmt::format(", from which {}{} {}; {}{} {} missing", exact ? "" : "at least ",
                                 counted(counts.delivered, "instruction"), counts.delivered == 1 ? "decodes" : "decode",
                                 exact ? "" : "up to ", grouped(counts.missing), counts.missing == 1 ? "is" : "are");
    }
    return labelled("Traced",
                    fmt::format("{} of {} in {}{}", grouped(counts.traced), counted(counts.retired, "instruction"),
                                counted(report.bytes.produced, "byte"), density)) +
           (report.bytes.delivered == 0 && report.bytes.lost_to(Loss::Unknown) != 0 ? ""
                                                                                    : labelled("Delivered", delivered));
}

std::string empty_lines(const RunReport& report) {
    constexpr std::size_t most_shown = 4;
    std::string text;
    std::size_t count = 0;
    for (std::size_t number = 0; number < report.session_summaries.size(); ++number) {
        const std::string& why = report.session_summaries[number].why_empty;
        if (!why.empty() && ++count <= most_shown) {
            const std::string whose = report.sessions() > 1 ? report.name_of_session(number) + "'s" : "the";
            text += labelled(doubtful_news("Empty"),
                             fmt::format("{} trace holds no instruction, since {}", whose, printable(why)));
        }
    }
    return count > most_shown
               ? text + labelled(doubtful_news("Empty"), counted(count, "session") + " in all; see report.json")
               : text;
}

std::string place_of_loss(const RunReport& report, std::size_t cause) {
    const bool is_known = cause == raw(Loss::PortClosed) && !report.closed_ports.empty();
    return is_known ? printable(fmt::format(", at {}", fmt::join(report.closed_ports, " and "))) : "";
}

std::string loss_lines(const RunReport& report) {
    std::string text;
    if (report.overflows != 0) {
        text += labelled(doubtful_news("Lost"), fmt::format("{}: the tracer's FIFO overflowed {}",
                                                            counted(report.instructions.dropped, "instruction"),
                                                            counted(report.overflows, "time")));
    }
    for (std::size_t cause = 0; cause < loss_causes.size(); ++cause) {
        if (const std::uint64_t bytes = report.bytes.lost[cause]; bytes != 0) {
            text += labelled(doubtful_news(cause == raw(Loss::Unknown) ? "Unknown" : "Lost"),
                             fmt::format("{}: {}{}", counted(bytes, "byte"), loss_causes[cause].meaning,
                                         place_of_loss(report, cause)));
        }
    }
    for (const auto& [holder, bytes] : report.bytes.in_flight_at) {
        text += labelled("In flight", fmt::format("{} still in {}", counted(bytes, "byte"), holder));
    }
    const std::string empty = empty_lines(report);
    if (text.empty()) {
        const bool is_whole = report.gaps.count == 0 && report.instructions.missing == 0 &&
                              report.instructions.traced + report.messages.traced != 0 && empty.empty() &&
                              report.first_flaw.empty() && report.other_loss.empty();
        text = labelled("Lost", is_whole ? "nothing" : "no bytes");
    }
    // Gaps say it better, where there are sessions to have them.
    for (const MissingCount& missing : report.instructions.missing_by_cause) {
        text +=
            report.gaps.count != 0 || is_unknown(missing.cause)
                ? ""
                : labelled(doubtful_news("Missing"),
                           fmt::format("{}: {}", counted(missing.instructions, "instruction"), missing.cause.meaning));
    }
    if (report.instructions.misleading != 0) {
        text += labelled(doubtful_news("Misleading"),
                         counted(report.instructions.misleading, "instruction") +
                             " in the decoded trace never ran there, since nothing tells a decoder that it "
                             "has lost its way");
    }
    text += empty;
    if (report.bytes.repeated != 0) {
        text += labelled("Repeated", counted(report.bytes.repeated, "byte") + " delivered again" +
                                         (report.why_repeated.empty() ? "" : ", since " + report.why_repeated));
    }
    return text;
}

/// Whoever sees bytes that were never read will want to know that harvests were skipped.
std::string race_line(const RunReport& report) {
    const SpilledList<HarvestRecord>& harvests = report.records.harvests;
    const auto skipped = std::ranges::count_if(
        harvests, [](const HarvestRecord& harvest) { return harvest.size == 0 && harvest.sink_users > 1U; });
    if (skipped < 2 || report.bytes.lost_to(Loss::Unread) == 0) {
        return "";
    }
    return labelled(
        "Skipped",
        fmt::format("{} that found the sink shared. If the last two overlap, nobody reads it; see driver.sink_release",
                    counted(skipped, "harvest")));
}

std::string verdict_line(const RunReport& report) {
    const verify::Verdict& verdict = *report.verdict;
    if (verdict.failure) {
        return labelled(bad_news("Verify"), "FAILED: " + printable(*verdict.failure));
    }
    const std::uint64_t messages = report.messages.delivered;
    const std::string of_cpus = counted(verdict.instructions, "instruction") +
                                (verdict.instructions == 1 ? " decodes as it ran" : " decode as they ran");
    const std::string of_stms = counted(messages, "message") + (messages == 1 ? " decodes" : " decode") + " as written";
    return labelled(good_news("Verified"),
                    (messages == 0               ? of_cpus
                     : verdict.instructions == 0 ? of_stms
                                                 : of_cpus + ", and " + of_stms) +
                        (report.bytes.repeated != 0 ? ", counting repeats; the gaps are as reported" : ""));
}

std::string expectation_lines(const std::vector<ExpectationResult>& results) {
    std::string failures;
    for (const ExpectationResult& result : results) {
        failures += result.passed ? "" : labelled(bad_news("FAILED"), expected_against_actual(result));
    }
    return results.empty() || !failures.empty() ? failures
                                                : labelled(good_news("Met"), counted(results.size(), "expectation"));
}

std::string marked_findings(const RunReport& report) {
    // In the order of Outcome.
    static constexpr std::array endings{"finished", "was stopped at the limit", "ended with a hang",
                                        "ended with an external abort"};
    const bool is_of_registers_only = report.silence != Findings::Silence::IsAFault &&
                                      report.instructions.retired == 0 && report.bytes.produced == 0 &&
                                      empty_lines(report).empty();
    std::string ending = endings[raw(report.outcome)];
    if (report.outcome == Outcome::Limit && report.ending_signal != 0) {
        ending = "was interrupted";
    } else if (report.has_program_failed()) {
        ending = report.program.text();
    }
    return fmt::format("{} {} {} after {} of simulated time\n", printable(report.subject), printable(report.platform),
                       ending, rounded_time(report.time)) +
           (is_of_registers_only || !report.has_trace
                ? ""
                : traced_lines(report) + loss_lines(report) + gap_lines(report) + race_line(report)) +
           message_lines(report.messages) + report.lines +
           (report.records.samples ? sample_lines(*report.records.samples) : "") + tracing_cost_lines(report) +
           (report.has_trace ? timing_lines(report.records) : "") + misuse_lines(report.misuse) +
           (report.verdict ? verdict_line(report) : "") + expectation_lines(report.expectations) +
           (report.hang ? hang_text(*report.hang) : "");
}

}  // namespace

std::string findings_text(const RunReport& report) {
    return without_marks(marked_findings(report));
}

std::string summary_text(const RunReport& report, const std::filesystem::path& out) {
    return marked_findings(report) + labelled("Report", shell_word((out / "report.html").string())) +
           open_commands(report, out) +
           (report.sessions() > 1 && !report.open_lines
                ? "The other sessions are in " + shell_word((out / "session2").string()) +
                      (report.sessions() > 2 ? " and so on\n" : "\n")
                : "");
}

}  // namespace tracefab
