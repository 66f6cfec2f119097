#include "os/perf/perf_files.hpp"

#include <algorithm>

#include "files/symfs.hpp"
#include "os/perf/event_syntax.hpp"

namespace tracefab::os {
namespace {

bool have_clashing_ids(std::span<const Path> paths) {
    std::set<TraceId> ids;
    return !paths.empty() && !paths.front().is_riscv() &&
           !std::all_of(paths.begin(), paths.end(),
                        [&ids](const Path& path) { return ids.insert(path.trace_id).second; });
}

perf::Event event_for(const Machine& machine, const CoresightBus& devices, const PerfPlan& plan) {
    perf::Event event{.name = plan.event_name,
                      .layout = plan.mode == PerfMode::PerThread ? perf::Layout::PerThread : perf::Layout::PerCpu,
                      .config = etm_config(plan.options),
                      .exclude_user = plan.options.exclude_user,
                      .exclude_kernel = plan.options.exclude_kernel,
                      .timestamp_clock = machine.firmware.frequency_of(*machine.firmware.first_of("timestamp"))};
    event.has_trace = plan.has_trace();
    event.sampled = plan.samples.events;
    event.least_cpu_count = event.sampled.empty() ? 0 : static_cast<std::uint32_t>(machine.processors.size());
    event.sources = devices.describe(plan.paths, plan.options);
    event.per_thread_with_cpu = have_clashing_ids(plan.paths);
    event.snapshot_mode = plan.drain.snapshots.has_value();
    return event;
}

}  // namespace

PerfFiles::PerfFiles(Machine& machine, const CoresightBus& devices, const PerfPlan& plan, TaskId first_task,
                     const std::filesystem::path& out)
    : machine_(machine),
      devices_(devices),
      plan_(plan),
      out_(out),
      file_(plan.drain.count_only ? "/dev/null" : out / "perf.data", event_for(machine, devices, plan)),
      ids_clash_(have_clashing_ids(plan.paths)) {
    if (plan.has_trace()) {
        begin_trace(first_task);
    }
}

void PerfFiles::begin_trace(TaskId first_task) {
    if (const Path& path = path_or_first(plan_.paths, machine_.os.cpu); !plan_.drain.count_only) {
        snapshot_.emplace(out_ / "snapshot", path.sink->name, first_task, sources_with(path), devices_.form_of(path));
    }
    add_source(path_or_first(plan_.paths, machine_.os.cpu));
    const DriverParams::TraceIds scheme = machine_.driver.id_scheme();
    const bool announces_ids = scheme != DriverParams::TraceIds::Legacy && !plan_.paths.front().is_riscv();
    for (const Path& path : announces_ids ? std::span(plan_.paths) : std::span<const Path>{}) {
        const auto sink = static_cast<std::uint32_t>(machine_.firmware.index_of(*path.sink) + 1);
        file_.write(perf::HardwareId{path.cpu(), path.trace_id,
                                     scheme == DriverParams::TraceIds::PerSink ? std::optional(sink) : std::nullopt});
    }
    if (ids_clash_) {
        machine_.records.perf_can_read = false;
        machine_.records.warn(
            "some CPUs have the same trace ID on different sinks, which perf 6.1 cannot read; tracefab decode can");
    }
}

void PerfFiles::add_image(const Mapping& mapping) {
    if (known_.is_new(mapping)) {
        mappings_.push_back(mapping);
    }
}

void PerfFiles::add_mapping(const perf::Origin& origin, const Mapping& mapping) {
    add_image(mapping);
    file_.write(perf::Mmap2{origin, mapping.start, mapping.size, mapping.file_offset, mapping.path});
}

void PerfFiles::add_kernel(const Mapping& image) {
    add_image(image);
    file_.write(perf::KernelMmap{image.start, image.size});
}

std::vector<TraceSource> PerfFiles::sources_with(const Path& path) const {
    std::vector<Path> paths = plan_.paths;
    std::erase_if(paths, [&](const Path& other) { return ids_clash_ && other.sink != path.sink; });
    return devices_.describe(paths, plan_.options);
}

SnapshotOutput* PerfFiles::snapshot_for(const Path& path) {
    const std::string& sink = path.sink->name;
    if (!snapshot_) {
        return nullptr;
    }
    if (!ids_clash_ || sink == snapshot_->description.buffer_name) {
        return &*snapshot_;
    }
    if (!more_snapshots_.contains(sink)) {
        more_snapshots_.try_emplace(sink, out_ / ("snapshot-" + sink), sink, *snapshot_->description.task,
                                    sources_with(path), devices_.form_of(path));
    }
    return &more_snapshots_.at(sink);
}

void PerfFiles::add_source(const Path& path) {
    if (SnapshotOutput* snapshot = snapshot_for(path); snapshot != nullptr && sources_.insert(path.cpu()).second) {
        snapshot->description.sources.push_back(devices_.source(path).describe(plan_.options, path.trace_id));
    }
}

void PerfFiles::save(const RingCopy& copy, TraceMemory::Afterwards afterwards, ExecutionLog& log) {
    // A thread that got a new ID at an exec must seem to have a ring of its own.
    RingCopy part{.extent = copy.extent};
    for (const RingEntry& entry : copy.entries) {
        if (plan_.mode == PerfMode::PerThread && !part.entries.empty() && entry.origin.tid != part.origin.tid) {
            part.extent.size = part.entries.back().frames.end() - part.extent.offset;
            save_record(part, afterwards, log);
            part = {.extent = {copy.extent.buffer, part.extent.end(), copy.extent.end() - part.extent.end()}};
        }
        part.entries.push_back(entry);
        part.origin = entry.origin;
    }
    part.origin = copy.origin;
    save_record(part, afterwards, log);
}

void PerfFiles::save_record(const RingCopy& copy, TraceMemory::Afterwards afterwards, ExecutionLog& log) {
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
        // perf decodes a harvest that has lost its start only if a snapshot holds nothing else.
        if (plan_.drain.snapshots && entry.frames.offset < extent.offset && entry.frames.end() == extent.end()) {
            entry.frames = extent;
        }
        if (entry.frames.offset >= saved_to) {
            save_unlisted(entry.frames.offset);
            save_harvest(entry, afterwards, log);
            saved_to = entry.frames.end();
        }
    }
    save_unlisted(extent.end());
}

void PerfFiles::save_harvest(const RingEntry& entry, TraceMemory::Afterwards afterwards, ExecutionLog& log) {
    SnapshotOutput* snapshot = snapshot_for(*entry.path);
    const auto write = [&](ByteView frames) {
        file_.write_trace(frames);
        if (snapshot != nullptr) {
            snapshot->write(frames);
        }
    };
    log.deliveries.push_back(
        {entry.number,
         machine_.memory.deliver(entry.frames, write, devices_.sink(*entry.path).writes_frames(), afterwards)});
    if (snapshot != nullptr) {
        snapshot->end_harvest();
    }
}

void PerfFiles::finish(Time now) {
    file_.write(perf::FinishedRound{});
    file_.finish();
    note_size(now);
    if (!machine_.records.file) {
        machine_.records.file = growth_;
        machine_.records.stores_trace = !plan_.drain.count_only;
    }
    if (!plan_.drain.count_only) {
        write_symfs(out_ / "symfs", mappings_);
    }
    if (snapshot_) {
        snapshot_->description.mappings = mappings_;
        snapshot_->finish();
    }
    for (auto& [sink, snapshot] : more_snapshots_) {
        snapshot.description.mappings = mappings_;
        snapshot.finish();
    }
}

}  // namespace tracefab::os
