#include "software/guest/verdict/sessions.hpp"

#include <algorithm>

#include "files/elf/address_space.hpp"
#include "host/lists.hpp"
#include "qemu/guest/arm64_patterns.hpp"
#include "tracefab/stm/stm.hpp"

namespace tracefab::guest {
namespace {

namespace fs = std::filesystem;

std::string free_snapshot_name(const fs::path& folder) {
    std::string name = "snapshot";
    for (unsigned number = 2; fs::exists(folder / name); ++number) {
        name = "snapshot" + std::to_string(number);
    }
    return name;
}

bool names_tasks(const decode::PerfContents& perf, const Chronicle::Origins& origins) {
    return perf.event().layout == perf::Layout::PerThread ||
           std::ranges::all_of(origins.setups,
                               [](const Chronicle::Setup* each) { return each->source.has_context_ids(); });
}

/// What the file says of its tracers is wrong or too little, which spoils all of its trace.
CodeDoubt doubt_about_description(const KeptFile& file, const Chronicle::Origins& origins) {
    if (!flaws_of_description(file, origins).empty()) {
        return CodeDoubt::Reconfigured;
    }
    return !names_tasks(*file.perf, origins) && !origins.code.tasks.empty() ? CodeDoubt::NoTask : CodeDoubt::None;
}

/// With `doubts`, it also marks the periods whose code a decoder may lack.
Chronicle::Origins claim(Chronicle& chronicle, std::size_t session, DeliveredBuffer& buffer,
                         std::optional<ExecutedCode::Doubts>& doubts) {
    Chronicle::Origins origins;
    CodeDoubt before = CodeDoubt::None;
    for (DeliveredPeriod& period : buffer.periods) {
        Chronicle::Origins own = chronicle.claim(session, period);
        if (doubts) {
            // A decoder that has the wrong code may give up just as the next sync arrives.
            const CodeDoubt doubt = doubts->about(own.code);
            period.doubt = period.follows_on ? std::max(doubt, before) : doubt;
            before = doubt;
        }
        origins.add(std::move(own));
    }
    return origins;
}

void describe_recording(Session& session, const Chronicle::Origins& origins) {
    for (const auto& [sink, sources] : session.file->perf->sources()) {
        session.log.files.describe(sources);
    }
    if (!origins.code.kernel_epochs.empty() && session.file->perf->code().kernel().mappings().empty()) {
        session.log.files.lacks_code_from = Address{qemu::arm64::first_kernel_address};
    }
    session.log.names_tasks = names_tasks(*session.file->perf, origins);
    const std::vector<Flaw> flaws = flaws_of_description(*session.file, origins);
    session.flaws.insert(session.flaws.begin(), flaws.begin(), flaws.end());
}

SnapshotDescription describe_dump(Session& session, const Chronicle::Origins& origins, const ExecutedCode& code) {
    SessionFiles& files = session.log.files;
    SnapshotDescription description;
    std::vector<const Chronicle::Setup*> setups(origins.setups.begin(), origins.setups.end());
    std::ranges::sort(setups, {},
                      [](const Chronicle::Setup* each) { return std::pair(each->source.cpu, each->number); });
    for (const Chronicle::Setup* setup : setups) {
        const TraceSource& source = setup->source;
        const TraceSource* rival = first_where(description.sources, [&source](const TraceSource& other) {
            return other.cpu == source.cpu || other.trace_id() == source.trace_id();
        });
        if (rival == nullptr && is_source_id(source.trace_id())) {
            description.sources.push_back(source);
        } else if (rival != nullptr && *rival != source) {
            files.note_doubt(CodeDoubt::Reconfigured);
        }
    }
    const std::vector<Mapping> all = code.mappings_of(origins.code);
    description.mappings = without_clashes(all);
    if (sum_of(description.mappings, &Mapping::size) != sum_of(AddressSpace(all).mappings(), &Mapping::size)) {
        files.note_doubt(CodeDoubt::Ambiguous);
    }
    files.describe(description.sources);
    session.log.names_tasks = std::ranges::all_of(description.sources, &TraceSource::has_context_ids);
    return description;
}

/// Each under the trace ID that its bytes have in the file. A decoder needs no more of STMTCSR.
std::vector<StmSource> stms_behind(std::span<const MessageRun> runs, const Platform& platform,
                                   std::span<const TraceSource> tracers) {
    std::vector<StmSource> stms;
    for (const ComponentDescription* source : platform.description().with_role(Role::SystemSource)) {
        Stm& model = *platform.stm(*source);
        const std::uint32_t control =
            (model.registers()->peek(stm::tcsr.offset) & ~stm::busy.mask()) | stm::enable.mask();
        for (const MessageRun& run : runs) {
            if (run.encoder == model.encoder() && run.lane && is_source_id(*run.lane) &&
                std::ranges::count(stms, *run.lane, &StmSource::trace_id) == 0 &&
                std::ranges::count(tracers, *run.lane, &TraceSource::trace_id) == 0) {
                stms.push_back({source->name, stm::trace_id.replace(control, raw(*run.lane))});
            }
        }
    }
    return stms;
}

}  // namespace

Session open_session(const KeptFile& file, std::size_t number, const fs::path& folder, SinkWatch& watch,
                     Chronicle& chronicle, Settlement& settlement) {
    Session session{.file = &file, .flaws = flaws_of_trace(file, watch)};
    SessionFiles& files = session.log.files;
    files.note_faults_of(chronicle.platform().description());
    std::optional<SnapshotWriter> snapshot;
    std::optional<ExecutedCode::Doubts> doubts;
    if (file.perf) {
        doubts.emplace(chronicle.code(), file.perf->code());
        files.folder = folder / file.name;
        files.symfs = folder / "symfs";
    } else if (file.is_dump()) {
        session.snapshot = free_snapshot_name(folder);
        snapshot.emplace(files.folder = folder / session.snapshot);
    }
    FileWindow window(file.path);
    Chronicle::Origins origins;
    std::vector<MessageRun> runs;  // A dump has one buffer.
    for (const KeptBuffer& buffer : file.buffers) {
        DeliveredBuffer delivered = settlement.deliver(window, buffer, snapshot ? &*snapshot : nullptr);
        runs = std::exchange(delivered.message_runs, {});
        Chronicle::Origins own = claim(chronicle, number, delivered, doubts);
        if (file.perf) {
            files.note_doubt(doubt_about_description(file, own));
        }
        // The audit searches within a period for where a decoder finds its way again.
        if (file.perf && files.doubt == CodeDoubt::None) {
            delivered.merge_settled();
        }
        origins.add(std::move(own));
        files.deliveries.push_back({files.deliveries.size(), std::move(delivered)});
    }
    for (const Piece& piece : file.unlisted) {
        settlement.deliver_unlisted(piece);
    }
    if (file.perf) {
        describe_recording(session, origins);
        return session;
    }
    if (!file.is_dump()) {
        session.log.has_trace = false;
        return session;
    }
    SnapshotDescription description = describe_dump(session, origins, chronicle.code());
    if (const Piece* piece = first_where(file.buffers.front().pieces,
                                         [](const Piece& each) { return each.kind == Piece::Kind::Trace; })) {
        description.buffer_name = watch.sinks[piece->sink].description->name;
    }
    description.stms = stms_behind(runs, watch.platform(), description.sources);
    files.shifts = snapshot->finish(description);
    if (!description.stms.empty()) {
        session.messages = {files.folder, std::move(runs), files.shifts};
        session.log.has_trace = !description.sources.empty();
    } else if (description.sources.empty()) {
        fs::remove_all(std::exchange(files.folder, {}));
        session.snapshot.clear();
    }
    return session;
}

std::vector<Chronicle::Untraced> untraced_amid(const decode::PerfContents& perf, const ExecutionLog& log,
                                               const Chronicle& chronicle) {
    if (perf.event().exclude_user || perf.event().may_pause) {
        return {};
    }
    struct Span {
        Time first = Time::never();
        Time last{};
    };
    std::map<TaskId, Span> tasks;
    std::map<CpuId, Span> cpus;
    for (const auto& [cpu, segments] : log.segments) {
        segments.for_each([&tasks, &of_cpu = cpus[cpu]](const Segment& segment) {
            for (Span* span : {&tasks[segment.task], &of_cpu}) {
                *span = {std::min(span->first, segment.start), std::max(span->last, segment.end)};
            }
        });
    }
    std::vector<Chronicle::Untraced> amid;
    std::ranges::copy_if(chronicle.untraced(), std::back_inserter(amid), [&](const Chronicle::Untraced& each) {
        const auto holds = [&](const Span& span) {
            return each.end > span.first && (each.end < span.last || perf.has_exit_of(each.task));
        };
        // The tool turns the events of CPUs on and off one by one, so each has a span of its own.
        const bool is_recorded = perf.event().layout == perf::Layout::PerCpu
                                     ? holds(cpus[each.cpu])
                                     : std::ranges::count(perf.event().sources, each.cpu, &TraceSource::cpu) != 0;
        return is_recorded && holds(tasks[each.task]);
    });
    return amid;
}

}  // namespace tracefab::guest
