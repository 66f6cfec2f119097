#include "run/simulation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/sections/messages.hpp"
#include "run/testbed.hpp"
#include "software/linux/system.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

/// Replaces the ledger's estimates of what decodes.
void enter_audit(const verify::Audit& audit, RunReport& report) {
    InstructionCounts& counts = report.instructions;
    counts.delivered = counts.missing = 0;
    for (const auto& [cpu, spans] : audit.spans) {
        for (const verify::FateSpan& span : spans) {
            (span.cause == nullptr ? counts.delivered : counts.missing) += span.count;
            if (span.cause != nullptr) {
                add_missing(counts.missing_by_cause, *span.cause, span.count);
            }
        }
    }
    counts.misleading = audit.misleading;
    counts.is_exact = true;
    report.undecodable_bytes = report.bytes.delivered - std::min(report.bytes.delivered, audit.useful_bytes);
    report.verdict = audit.verdict;
}

/// If nothing decodes, gives one cause to all that is missing although its bytes came.
void blame_delivered_on(const LossInfo& cause, verify::SpansOfCpu& all) {
    const auto has_decoded = [](const auto& of_cpu) {
        return std::ranges::count(of_cpu.second, nullptr, &verify::FateSpan::cause) != 0;
    };
    if (std::ranges::any_of(all, has_decoded)) {
        return;
    }
    for (auto& [cpu, spans] : all) {
        for (verify::FateSpan& span : spans) {
            span.cause = verify::is_of_delivered_bytes(*span.cause) ? &cause : span.cause;
        }
    }
}

std::string all_missing(const std::vector<MissingCount>& by_cause) {
    const MissingCount& most = *std::ranges::max_element(by_cause, {}, &MissingCount::instructions);
    return fmt::format("all that it asked for is missing{}: {}",
                       by_cause.size() > 1 ? ", above all for this cause" : "", most.cause.meaning);
}

}  // namespace

SimulationResult simulate(const RunConfig& config, const RunPlan& plan,
                          const std::shared_ptr<RecordingReader>& recording, const std::filesystem::path& folder) {
    Testbed testbed(config, plan, folder);
    testbed.watch(recording);
    os::System system(plan.model, testbed, recording, folder);
    Findings findings = system.run();
    testbed.finish(findings);
    return testbed.result(std::move(findings));
}

void account_for(SimulationResult& result, const std::shared_ptr<RecordingReader>& recording, verify::Depth depth) {
    RunReport& report = result.report;
    const std::vector<ExecutionLog> logs = std::exchange(report.logs, {});
    verify::Audit audit = verify::audit(logs, result.books, recording, depth);
    if (report.why_no_source != nullptr) {
        blame_delivered_on(*report.why_no_source, audit.spans);
    }
    enter_audit(audit, report);
    if (report.verdict && !report.first_flaw.empty()) {
        report.verdict->failure = report.first_flaw;
    }
    add_lapses(result.books.lapses, audit.spans);
    report.gaps = find_gaps(logs, audit.spans, result.books.cpus, recording);
    for (std::size_t number = 0; number < logs.size(); ++number) {
        const ExecutionLog& log = logs[number];
        SessionSummary& summary = report.session_summaries[number];
        const SessionTotals totals =
            log.counts_retired ? SessionTotals{report.instructions.missing_by_cause} : totals_of(log, audit.spans);
        if (!log.has_trace || audit.instructions_of_session[number] != 0) {
            summary.why_empty.clear();
        } else if (!totals.missing.empty()) {
            summary.why_empty = all_missing(totals.missing);
        }
        for (const MissingCount& missing : totals.missing) {
            summary.losses.push_back(
                fmt::format("{}: {}", counted(missing.instructions, "instruction"), missing.cause.meaning));
        }
        report.captured_instructions += summary.counts_as_captured ? totals.captured : 0;
        if (log.files.is_temporary) {
            std::filesystem::remove_all(log.files.folder);
        }
    }
    result.fates = std::move(audit.spans);
}

void account_for_messages(SimulationResult& result, verify::Depth depth) {
    RunReport& report = result.report;
    const std::vector<MessageFile> files = std::exchange(report.message_files, {});
    const verify::MessageAudit audit = verify::audit_messages(files, result.books.messages);
    report.messages.delivered = audit.delivered;
    report.messages.misleading = audit.misleading;
    if (!report.instructions.is_exact && report.messages.is_of_use()) {
        report.undecodable_bytes = report.bytes.delivered;  // No workload ran, so there has been no other audit.
    }
    report.undecodable_bytes -= std::min(report.undecodable_bytes, audit.useful_bytes);
    if (report.other_loss.empty()) {
        report.other_loss = message_shortfall(report.messages);
    }
    if (depth == verify::Depth::Everything && (!files.empty() || (!report.verdict && report.messages.is_of_use()))) {
        verify::Verdict& verdict = report.verdict ? *report.verdict : report.verdict.emplace();
        verdict.failure = verdict.failure || report.messages.is_damaged ? verdict.failure : audit.failure;
        if (!verdict.failure && verdict.instructions == 0 && audit.delivered == 0) {
            verdict.failure = "the trace holds no message";
        }
    }
}

}  // namespace tracefab
