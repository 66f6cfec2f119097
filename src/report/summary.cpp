#include "report/summary.hpp"

#include <fmt/core.h>

#include "report/wording.hpp"

namespace tracefab {
namespace {

std::string line(std::string_view label, const std::string& text) {
    return fmt::format("{:<11}{}\n", label, text);
}

std::string traced_lines(const RunReport& report) {
    const InstructionCounts& counts = report.instructions;
    const double bits = 8.0 * static_cast<double>(report.bytes.produced);
    const std::string density =
        counts.traced == 0 ? "" : fmt::format(" ({:.2f} bits each)", bits / static_cast<double>(counts.traced));
    std::string delivered = counted(report.bytes.delivered, "byte") + " through " + report.sink;
    if (counts.missing != 0) {
        const bool exact = !counts.some_missing_may_decode;
        delivered += fmt::format(", from which {}{} {}{}; {}{} {} missing", exact ? "" : "at least ",
                                 counted(counts.delivered, "instruction"), counts.delivered == 1 ? "decodes" : "decode",
                                 exact ? " whole" : "", exact ? "" : "up to ", grouped(counts.missing),
                                 counts.missing == 1 ? "is" : "are");
    }
    return line("Traced",
                fmt::format("{} of {} in {}{}", grouped(counts.traced), counted(counts.retired, "instruction"),
                            counted(report.bytes.produced, "byte"), density)) +
           line("Delivered", delivered);
}

std::string loss_lines(const RunReport& report) {
    std::string text;
    if (report.overflows != 0) {
        text += line(
            "Lost", fmt::format("{}: the ETM's FIFO overflowed {}", counted(report.instructions.dropped, "instruction"),
                                counted(report.overflows, "time")));
    }
    for (std::size_t cause = 0; cause < loss_causes.size(); ++cause) {
        if (const std::uint64_t bytes = report.bytes.lost[cause]; bytes != 0) {
            text += line("Lost", fmt::format("{}: {}", counted(bytes, "byte"), loss_causes[cause].meaning));
        }
    }
    for (const auto& [holder, bytes] : report.bytes.in_flight_at) {
        text += line("In flight", fmt::format("{} still in {}", counted(bytes, "byte"), holder));
    }
    return text.empty() ? line("Lost", "nothing") : text;
}

std::string timeout_lines(const RunReport& report) {
    std::string text;
    for (const os::WaitRecord& wait : report.records.waits) {
        if (wait.timeouts != 0) {
            text += line("Timed out", fmt::format("waiting for {} of {}, {} after {}", wait.name, wait.component,
                                                  counted(wait.timeouts, "time"), rounded_time(wait.budget)));
        }
    }
    return text;
}

std::string verdict_line(const decode::Verdict& verdict) {
    const char* agreement = verdict.instructions == 1 ? " decodes as it ran" : " decode as they ran";
    return verdict.failure ? line("Verify", "FAILED: " + printable(*verdict.failure))
                           : line("Verified", counted(verdict.instructions, "instruction") + agreement);
}

std::string expectation_lines(const std::vector<ExpectationResult>& results) {
    std::string failures;
    for (const ExpectationResult& result : results) {
        failures += result.passed ? "" : line("FAILED", expected_against_actual(result));
    }
    return results.empty() || !failures.empty() ? failures : line("Met", counted(results.size(), "expectation"));
}

std::string opening_lines(const RunReport& report, const std::filesystem::path& out) {
    const auto word = [&out](const char* name) { return shell_word((out / name).string()); };
    std::string text = "Open it with\n";
    if (report.has_perf_data) {
        text += fmt::format("  perf script -i {} --symfs {} --itrace=i1i -F tid,ip,sym\n", word("perf.data"),
                            word("symfs"));
    }
    // Given the whole folder, decode would prefer a perf.data of the user's.
    std::error_code ignored;
    const bool has_foreign_perf_data =
        !report.has_perf_data && std::filesystem::exists(std::filesystem::symlink_status(out / "perf.data", ignored));
    return text + fmt::format("  trc_pkt_lister -ss_dir {} -decode -logstdout\n  tracefab decode {}\n",
                              word("snapshot"), has_foreign_perf_data ? word("snapshot") : shell_word(out.string()));
}

}  // namespace

std::string findings_text(const RunReport& report) {
    const std::string_view ending = report.outcome == Outcome::Finished ? "finished" : "was stopped at the limit";
    return fmt::format("{} on CPU {} of {} {} after {} of simulated time\n", printable(report.task), raw(report.cpu),
                       printable(report.platform), ending, rounded_time(report.time)) +
           traced_lines(report) + loss_lines(report) + timeout_lines(report) +
           (report.verdict ? verdict_line(*report.verdict) : "") + expectation_lines(report.expectations);
}

std::string summary_text(const RunReport& report, const std::filesystem::path& out) {
    return findings_text(report) + opening_lines(report, out);
}

}  // namespace tracefab
