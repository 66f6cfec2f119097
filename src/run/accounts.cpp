#include "run/accounts.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "run/empty_trace.hpp"

namespace tracefab {
namespace {

ExecutionLog log_of_bare_cpus(const Platform& platform) {
    ExecutionLog log{.counts_retired = true};
    for (CpuId cpu{}; raw(cpu) < platform.cpus().size(); cpu = CpuId{raw(cpu) + 1}) {
        Segment all{.count = platform.cpu(cpu).retired(), .goes_round = true};
        const TraceEncoder* tracer = platform.encoder(cpu);
        if (const auto hidden = tracer != nullptr ? tracer->hidden() : nullptr) {
            log.hidden[cpu] = hidden;
            all.hidden = {.log = hidden.get(), .count = hidden->total()};
            all.count -= std::min(all.count, all.hidden.count);
        }
        log.add(cpu, all, false);
    }
    return log;
}

/// Gives one cause to all that is missing although its bytes came.
void blame_delivered_on(const LossInfo& cause, InstructionCounts& counts) {
    for (const MissingCount& missing : std::exchange(counts.missing_by_cause, {})) {
        add_missing(counts.missing_by_cause, verify::is_of_delivered_bytes(missing.cause) ? cause : missing.cause,
                    missing.instructions);
    }
}

}  // namespace

BookKeeper::BookKeeper(Testbed& testbed, std::shared_ptr<RecordingReader> recording)
    : testbed_(testbed), recording_(std::move(recording)) {
    if (recording_) {
        recording_->on_first_read = std::bind_front(&ImageCheck::look_at, &testbed.machine.images);
    }
}

BookKeeper::~BookKeeper() {
    if (recording_) {
        recording_->on_first_read = nullptr;
    }
}

verify::Books BookKeeper::books() const {
    verify::Books books{.strays = testbed_.machine.images.strays()};
    for (CpuId cpu{}; raw(cpu) < testbed_.platform.cpus().size(); cpu = CpuId{raw(cpu) + 1}) {
        if (const TraceEncoder* tracer = testbed_.platform.encoder(cpu)) {
            books.cpus[tracer->encoder()] = cpu;
            books.spans[cpu] = testbed_.ledger.decodability(tracer->encoder()).spans;
        }
    }
    return books;
}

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

void account_for_bare_run(const Testbed& testbed, const BookKeeper& keeper, SessionFiles files,
                          const std::shared_ptr<RecordingReader>& recording, verify::Depth depth, RunReport& report) {
    SessionSummary& summary = report.session_summaries.emplace_back();
    summary.has_trace = !files.folder.empty();
    summary.snapshots = files.snapshots;
    if (!recording) {
        return;
    }
    ExecutionLog log = log_of_bare_cpus(testbed.platform);
    log.files = std::move(files);
    enter_audit(verify::audit({&log, 1}, keeper.books(), recording, depth), report);
    if (report.instructions.delivered == 0) {
        if (const LossInfo* cause = why_no_source_shows(testbed.platform, report.sink)) {
            blame_delivered_on(*cause, report.instructions);
        }
        summary.why_empty = why_hardware_gave_nothing(testbed.platform, report.instructions);
    }
}

}  // namespace tracefab
