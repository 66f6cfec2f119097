#include "software/guest/verdict/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/lists.hpp"
#include "software/guest/verdict/dropped_harvests.hpp"
#include "software/guest/verdict/verdict_text.hpp"
#include "text/wording.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::guest {
namespace {

std::vector<std::string> notes_on(MisuseLog& misuse) {
    // An ETM whose OS lock stayed closed would not start, and the report would say that.
    const std::size_t count = misuse.excuse(MisuseKind::WriteWhileLocked, etm4::oslar.name);
    if (count == 0) {
        return {};
    }
    return {fmt::format("the software lock dropped a write to TRCOSLAR of {}. Linux makes one at probe, to no harm",
                        counted(count, "ETM"))};
}

std::string name_of(TaskId task, const KeptFiles& kept) {
    for (const KeptFile& file : kept) {
        if (const std::string_view name = file.perf ? file.perf->code().code_of(task, SIZE_MAX).task_name : "";
            !name.empty()) {
            return std::string(name);
        }
    }
    return task == TaskId{} ? "idle" : "task";
}

void name_code(ExecutedCode& code, const Collected& files, const KeptFiles& kept) {
    code.identify(files.guest_files);
    for (const KeptFile& file : kept) {
        if (const std::vector<Mapping> kernel =
                file.perf ? file.perf->code().kernel().mappings() : std::vector<Mapping>{};
            !kernel.empty()) {
            code.add_kernel(kernel);
            return;
        }
    }
}

void warn_of_perf(const KeptFile& file, std::vector<std::string>& warnings) {
    const perf::Event& event = file.perf->event();
    if (event.layout == perf::Layout::PerThread && !event.exclude_kernel &&
        std::ranges::none_of(event.sources, &TraceSource::has_context_ids)) {
        warnings.push_back(fmt::format(
            "perf will drop the kernel's trace from {}, and perhaps some after it, for want of context IDs; "
            "record with cs_etm/contextid/, or use tracefab decode",
            file.name.string()));
    }
}

SessionSummary summary_of(const KeptFile& file) {
    return {.name = file.name,
            .has_perf_data = !file.is_dump(),
            .has_trace = true,
            .why_empty = file.buffers.empty() ? "the driver gave perf no trace, and no tracer had made any for it"
                                              : "it has no sync with an instruction after it"};
}

}  // namespace

void Judge::judge(const Collected& files, const std::filesystem::path& folder, const std::filesystem::path& perf,
                  Findings& findings) {
    hardware_.platform.apb().settle();
    watch_.finish();
    KeptFiles kept = find_kept_files(files.saved, folder, watch_);
    find_dropped_harvests(kept, watch_);
    name_code(chronicle_.code(), files, kept);

    Settlement settlement(watch_, kept, backlog_, hardware_.ledger, hardware_.machine.memory);
    std::vector<Session> sessions;
    for (const KeptFile& file : kept) {
        sessions.push_back(open_session(file, sessions.size(), folder, watch_, chronicle_, settlement));
        if (file.perf) {
            warn_of_perf(file, findings.warnings);
        } else if (!file.is_dump() && !file.is_damaged) {
            findings.warnings.push_back("no instruction is counted from " + file.why_unreadable);
        }
        findings.logs.push_back(std::move(sessions.back().log));
        findings.session_summaries.push_back(summary_of(file));
        if (sessions.back().messages) {
            findings.message_files.push_back(*sessions.back().messages);
        }
    }
    settlement.finish();
    chronicle_.fill(findings.logs, [&kept](std::size_t session, TaskId task) {
        return kept[session].perf && kept[session].perf->code().knows(task);
    });
    findings.session_summaries.resize(findings.logs.size(), {.name = sessions.empty() ? "" : "no file"});
    for (std::size_t number = 0; number < sessions.size(); ++number) {
        if (kept[number].perf) {
            sessions[number].untraced = untraced_amid(*kept[number].perf, findings.logs[number], chronicle_);
        }
    }
    findings.truth = chronicle_.finish_recording();

    Records& records = hardware_.machine.records;
    for (const Harvest& harvest : watch_.harvests) {
        records.harvests.push_back(harvest.record);
    }
    chronicle_.add_slices(records.slices, [&kept](TaskId task) { return name_of(task, kept); });
    if (!watch_.harvests.empty() && std::ranges::count(watch_.harvests, watch_.harvests.front().sink, &Harvest::sink) ==
                                        std::ssize(watch_.harvests)) {
        findings.sink = watch_.sinks[watch_.harvests.front().sink].description->name;
    }
    findings.has_perf_data = std::filesystem::exists(folder / "perf.data");
    enter_sessions(sessions, notes_on(hardware_.platform.misuse()), perf, findings);
    if (const KeptFile* unread = first_where(kept, [](const KeptFile& each) { return !each.why_unreadable.empty(); });
        findings.first_flaw.empty() && (kept.empty() || unread != nullptr)) {
        findings.first_flaw =
            kept.empty() ? "the command kept no perf.data and no dump of a sink" : unread->why_unreadable;
    }
}

}  // namespace tracefab::guest
