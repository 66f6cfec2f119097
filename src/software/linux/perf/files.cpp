#include "software/linux/perf/files.hpp"

#include <algorithm>
#include <iterator>

#include "files/perf/symfs.hpp"
#include "host/folders.hpp"
#include "software/linux/perf/options/event_syntax.hpp"

namespace tracefab::os {
namespace {

bool have_clashing_ids(std::span<const Path> paths) {
    std::set<TraceId> ids;
    return !paths.empty() && !paths.front().is_riscv() &&
           !std::all_of(paths.begin(), paths.end(),
                        [&ids](const Path& path) { return ids.insert(path.trace_id).second; });
}

perf::Event event_for(const LinuxMachine& machine, const CoresightBus& devices, const PerfPlan& plan) {
    perf::Event event{.name = plan.event_name,
                      .layout = plan.mode == PerfMode::PerThread ? perf::Layout::PerThread : perf::Layout::PerCpu,
                      .config = etm_config(plan.options, machine.os.vhe),
                      .exclude_user = plan.options.exclude_user,
                      .exclude_kernel = plan.options.exclude_kernel,
                      .timestamp_clock = machine.firmware.frequency_of(*machine.firmware.first(Role::Timestamps))};
    event.has_trace = plan.has_trace();
    event.sampled = plan.samples.events;
    event.least_cpu_count = event.sampled.empty() ? 0 : static_cast<std::uint32_t>(machine.processors.size());
    event.sources = devices.describe(plan.paths, plan.options);
    event.per_thread_with_cpu = have_clashing_ids(plan.paths) || plan.has_core_sink();
    event.snapshot_mode = plan.takes_snapshots();
    return event;
}

}  // namespace

PerfFiles::PerfFiles(LinuxMachine& machine, const CoresightBus& devices, const PerfPlan& plan, TaskId first_task,
                     const std::filesystem::path& out, SessionFiles& files)
    : machine_(machine),
      devices_(devices),
      plan_(plan),
      first_task_(first_task),
      out_(out),
      files_(files),
      event_(event_for(machine, devices, plan)),
      file_(plan.drain.count_only ? "/dev/null" : out / "perf.data", event_),
      ids_clash_(have_clashing_ids(plan.paths)) {
    if (plan.has_trace()) {
        begin_trace();
    }
}

void PerfFiles::write(perf::Record record) {
    if (auto* aux = std::get_if<perf::Aux>(&record);
        aux != nullptr && aux->unformatted && plan_.mode == PerfMode::PerThread) {
        // perf 6.1 finds no trace for a thread's AUX record that names a CPU, so the record before it does that.
        if (std::exchange(named_cpu_, aux->origin.cpu) != aux->origin.cpu) {
            write(perf::ItraceStart{aux->origin});
        }
        aux->origin.cpu = perf::any_cpu;
    }
    file_.write(record);
    if (const auto* aux = std::get_if<perf::Aux>(&record); doubtful_ && aux != nullptr) {
        // As of a ring of snapshots, where a decoder expects some harvests not to have been saved.
        perf::Aux optional = *aux;
        optional.overwrite = true;
        doubtful_->write(optional);
    } else if (doubtful_) {
        doubtful_->write(record);
    }
}

void PerfFiles::announce_trace_ids() {
    using enum DriverParams::TraceIds;
    // perf 6.12 reads bare trace only if each ring has one ID, announced with its sink.
    const DriverParams::TraceIds scheme = plan_.has_core_sink() ? PerSink : machine_.driver.id_scheme();
    if (scheme == Legacy || plan_.paths.front().is_riscv()) {
        return;
    }
    const bool has_one_stream = plan_.has_core_sink() && plan_.mode == PerfMode::PerThread;
    const Path& first = path_or_first(plan_.paths, machine_.os.cpu);
    for (const Path& path : has_one_stream ? std::span(&first, 1) : std::span<const Path>(plan_.paths)) {
        const auto sink = static_cast<std::uint32_t>(machine_.firmware.index_of(*path.sink) + 1);
        write(perf::HardwareId{path.cpu(), path.trace_id, scheme == PerSink ? std::optional(sink) : std::nullopt});
    }
}

void PerfFiles::begin_trace() {
    files_.is_temporary = plan_.drain.count_only;
    files_.folder = files_.is_temporary ? out_ / "doubtful" : out_;
    files_.describe(event_.sources);
    // Only a timestamp tells a decoder that an exec has happened.
    const ComponentDescription& counter = *machine_.firmware.first(Role::Timestamps);
    const bool is_unsteady = std::ranges::any_of(machine_.firmware.schedule, [&counter](const auto& entry) {
        return entry.second.target == PowerSwitch::Target::Clock && entry.second.index == counter.clock;
    });
    if (event_.is_timed() &&
        (counter.parameter("running") == 0 || is_unsteady || event_.timestamp_clock < megahertz(1))) {
        files_.note_doubt(CodeDoubt::Ambiguous);
    }
    if (files_.is_temporary) {
        create_folders(files_.folder);
        doubtful_.emplace(files_.folder / "perf.data", event_);
    }
    if (plan_.mode != PerfMode::PerThread &&
        !(machine_.os.pid_in_contextidr && std::ranges::all_of(event_.sources, &TraceSource::has_context_ids))) {
        files_.note_doubt(CodeDoubt::NoTask);
    }
    add_source(path_or_first(plan_.paths, machine_.os.cpu));
    announce_trace_ids();
    if (ids_clash_) {
        machine_.records.perf_can_read = false;
        machine_.records.warn(
            "some CPUs have the same trace ID on different sinks, which perf 6.1 cannot read; tracefab decode can");
    }
}

void PerfFiles::add_image(const Mapping& mapping) {
    if (mappings_.add(mapping) != nullptr && (!event_.is_timed() || is_kernel_address(mapping.start))) {
        files_.note_doubt(CodeDoubt::Ambiguous);
    }
}

void PerfFiles::add_mapping(const perf::Origin& origin, const Mapping& mapping) {
    add_image(mapping);
    if (!is_kernel_address(mapping.start)) {
        write(perf::Mmap2{origin, mapping.start, mapping.size, mapping.file_offset, mapping.path});
    } else if (modules_.insert(mapping.start).second) {
        // perf looks for code at such an address only in the kernel and its modules.
        write(perf::ModuleMmap{mapping.start, mapping.size, mapping.file_offset, mapping.path});
    }
}

void PerfFiles::add_kernel(const Mapping& image) {
    if (machine_.workload_has_kernel) {
        return;
    }
    add_image(image);
    write(perf::KernelMmap{image.start, image.size});
}

std::vector<TraceSource> PerfFiles::sources_with(const Path& path) const {
    std::vector<Path> paths = plan_.paths;
    std::erase_if(paths, [&](const Path& other) { return has_snapshot_for_each_sink() && other.sink != path.sink; });
    return devices_.describe(paths, plan_.options);
}

SnapshotOutput* PerfFiles::snapshot_for(const Path& path) {
    if (plan_.drain.count_only) {
        return nullptr;
    }
    const bool is_main = !has_snapshot_for_each_sink() || path.sink == path_or_first(plan_.paths, machine_.os.cpu).sink;
    const std::string folder = is_main ? "snapshot" : "snapshot-" + path.sink->name;
    if (!snapshots_.contains(folder)) {
        snapshots_.try_emplace(folder, out_ / folder, path.sink->name, first_task_, sources_with(path),
                               devices_.form_of(path));
    }
    return &snapshots_.at(folder);
}

void PerfFiles::add_source(const Path& path) {
    if (SnapshotOutput* snapshot = snapshot_for(path); snapshot != nullptr && sources_.insert(path.cpu()).second) {
        snapshot->description.sources.push_back(devices_.describe(path, plan_.options));
    }
}

void PerfFiles::add_sources_in(const DeliveredBuffer& harvest, const Path& harvester) {
    // A replicator may bring the trace of a CPU on which the event never started.
    std::set<Lane> lanes;
    std::ranges::transform(harvest.periods, std::inserter(lanes, lanes.end()), &DeliveredPeriod::lane);
    for (const Path& path : plan_.paths) {
        if (!path.is_riscv() && path.sink == harvester.sink && lanes.contains(path.trace_id)) {
            add_source(path);
        }
    }
}

void PerfFiles::save(const RingCopy& copy, TraceMemory::Afterwards afterwards) {
    // A thread that got a new ID at an exec must seem to have a ring of its own.
    RingCopy part{.extent = copy.extent};
    for (const RingEntry& entry : copy.entries) {
        if (plan_.mode == PerfMode::PerThread && !part.entries.empty() && entry.origin.tid != part.origin.tid) {
            part.extent.size = part.entries.back().frames.end() - part.extent.offset;
            save_record(part, afterwards);
            part = {.extent = {copy.extent.buffer, part.extent.end(), copy.extent.end() - part.extent.end()}};
        }
        part.entries.push_back(entry);
        part.origin = entry.origin;
    }
    part.origin = copy.origin;
    save_record(part, afterwards);
}

void PerfFiles::save_record(const RingCopy& copy, TraceMemory::Afterwards afterwards) {
    const BufferPart& extent = copy.extent;
    perf::Auxtrace record{.offset = extent.offset, .size = extent.size};
    if (plan_.mode == PerfMode::PerThread) {
        record.ring = ring_of_thread_.try_emplace(copy.origin.tid, ring_of_thread_.size()).first->second;
        record.tid = copy.origin.tid;
    } else {
        record.ring = raw(copy.origin.cpu);
        record.cpu = copy.origin.cpu;
    }
    file_.write(record);
    std::uint64_t saved_to = extent.offset;
    const auto save_unlisted = [&](std::uint64_t end) {
        machine_.memory.deliver_unlisted({extent.buffer, saved_to, end - saved_to},
                                         [this](ByteView frames) { file_.write_trace(frames); });
    };
    for (RingEntry entry : copy.entries) {
        // perf decodes a harvest that has lost its start only if a snapshot holds nothing else, not even padding.
        if (plan_.drain.snapshots && entry.frames.offset < extent.offset && entry.frames.end() == extent.end() &&
            extent.size % perf::record_alignment == 0) {
            entry.frames = extent;
        }
        if (entry.frames.offset >= saved_to) {
            save_unlisted(entry.frames.offset);
            save_harvest(entry, record, afterwards);
            saved_to = entry.frames.end();
        }
    }
    save_unlisted(extent.end());
}

void PerfFiles::save_harvest(const RingEntry& entry, perf::Auxtrace record, TraceMemory::Afterwards afterwards) {
    TraceMemory& memory = machine_.memory;
    SnapshotOutput* snapshot = snapshot_for(*entry.path);
    FrameDelivery delivery =
        memory.begin_delivery({entry.path->is_riscv(), devices_.sink(*entry.path).writes_frames()});
    const auto write = [&](ByteView frames) {
        file_.write_trace(frames);
        if (snapshot != nullptr) {
            snapshot->write(frames);
        }
    };
    memory.deliver(entry.frames, delivery, write, afterwards);
    const bool doubts_code = files_.doubt != CodeDoubt::None || machine_.images.has_strays();
    DeliveredBuffer harvest = delivery.finish(doubts_code);
    if (snapshot != nullptr) {
        snapshot->end_harvest(harvest);
        add_sources_in(harvest, *entry.path);
    }
    const bool is_stored = !doubtful_ || doubts_code || !harvest.is_settled();
    if (doubtful_ && is_stored) {
        record.offset = entry.frames.offset;
        record.size = entry.frames.size;
        doubtful_->write(record);
        memory.peek(entry.frames, [this](ByteView frames) { doubtful_->write_trace(frames); });
    }
    if (afterwards == TraceMemory::Afterwards::Gone) {
        memory.discard(entry.frames);
    }
    files_.deliveries.push_back({entry.number, std::move(harvest), is_stored});
}

void PerfFiles::finish(Time now) {
    file_.write(perf::FinishedRound{});
    file_.finish();
    note_size(now);
    if (!machine_.records.file) {
        machine_.records.file = growth_;
        machine_.records.stores_trace = !plan_.drain.count_only;
    }
    if (doubtful_) {
        doubtful_->finish();
    }
    if (!plan_.drain.count_only || files_.deliveries.has_stored()) {
        write_symfs((doubtful_ ? files_.folder : out_) / "symfs", mappings_.all());
    }
    for (auto& [folder, snapshot] : snapshots_) {
        snapshot.finish(mappings_, machine_.images);
        files_.snapshots.push_back(folder);
    }
    const bool lacks_code = !snapshots_.empty() && snapshots_.begin()->second.lacks_code();
    if (lacks_code) {
        files_.snapshots.clear();
    }
    // Where perf.data meets the same gaps in the code, the report counts what misleads.
    if (!snapshots_.empty() && plan_.options.return_stack &&
        (lacks_code || (files_.doubt == CodeDoubt::NoTask && machine_.images.has_strays()))) {
        machine_.records.warn(
            "the snapshot lacks some code that ran, which puts a decoder's return stack out of step, so it may decode "
            "to addresses that never ran; use perf.data, or leave out retstack");
    }
}

}  // namespace tracefab::os
