#include "software/guest/verdict/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/lists.hpp"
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
    for (const KeptFile& file : kept.files) {
        if (const std::string_view name = file.perf ? file.perf->code().code_of(task, SIZE_MAX).task_name : "";
            !name.empty()) {
            return std::string(name);
        }
    }
    return task == TaskId{} ? "idle" : "task";
}

std::optional<std::size_t> only_file_that_knows(TaskId task, const KeptFiles& kept) {
    const auto knows = [task](const KeptFile& file) { return file.perf && file.perf->code().knows(task); };
    return std::ranges::count_if(kept.files, knows) == 1
               ? std::optional(std::ranges::find_if(kept.files, knows) - kept.files.begin())
               : std::nullopt;
}

void name_code(ExecutedCode& code, const Collected& files, const KeptFiles& kept) {
    code.identify(files.guest_files);
    for (const KeptFile& file : kept.files) {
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
        !file.perf->code().kernel().mappings().empty() &&
        std::ranges::none_of(event.sources, &TraceSource::has_context_ids)) {
        warnings.push_back(
            fmt::format("perf will drop the kernel's trace from {}, which has no context IDs; record with "
                        "cs_etm/contextid/, or use "
                        "tracefab decode",
                        file.name.string()));
    }
}

SessionSummary summary_of(const Session& session) {
    return {.has_perf_data = session.file->perf != nullptr,
            .has_trace = true,
            .why_empty = session.file->buffers.empty()
                             ? "the driver gave perf no trace, and no tracer had made any for it"
                             : "no tracer saw an instruction that it was set up to trace"};
}

}  // namespace

void Judge::judge(const Collected& files, const std::filesystem::path& folder, const std::filesystem::path& perf,
                  Findings& findings) {
    hardware_.platform.apb().settle();
    const KeptFiles kept = find_kept_files(files.saved, folder, watch_);
    std::ranges::copy(kept.warnings, std::back_inserter(findings.warnings));
    name_code(chronicle_.code(), files, kept);

    Settlement settlement(watch_, kept, backlog_, hardware_.ledger, hardware_.machine.memory);
    std::vector<Session> sessions;
    for (const KeptFile& file : kept.files) {
        sessions.push_back(open_session(file, sessions.size(), folder, watch_, chronicle_, settlement));
        if (file.perf) {
            warn_of_perf(file, findings.warnings);
        }
        findings.logs.push_back(std::move(sessions.back().log));
        findings.session_summaries.push_back(summary_of(sessions.back()));
    }
    settlement.finish();
    if (sessions.empty()) {
        findings.logs.emplace_back().has_trace = false;
        findings.session_summaries.emplace_back();
    }
    chronicle_.fill(findings.logs, [&kept](TaskId task) { return only_file_that_knows(task, kept); });
    findings.truth = chronicle_.finish_recording();

    Records& records = hardware_.machine.records;
    records.harvests = list_of(watch_.harvests, &Harvest::record);
    chronicle_.add_slices(records.slices, [&kept](TaskId task) { return name_of(task, kept); });
    if (!watch_.harvests.empty() && std::ranges::count(watch_.harvests, watch_.harvests.front().sink, &Harvest::sink) ==
                                        std::ssize(watch_.harvests)) {
        findings.sink = watch_.sinks[watch_.harvests.front().sink].description->name;
    }
    findings.has_perf_data = std::filesystem::exists(folder / "perf.data");
    enter_sessions(sessions, notes_on(hardware_.platform.misuse()), perf, findings);
    if (sessions.empty()) {
        findings.first_flaw = "the command kept no perf.data and no dump of a sink";
    }
}

}  // namespace tracefab::guest
