#include "os/perf/perf_files.hpp"

#include <algorithm>

#include "files/symfs.hpp"
#include "os/perf/event_syntax.hpp"

namespace tracefab::os {
namespace {

bool have_clashing_ids(std::span<const Path> paths) {
    std::set<TraceId> ids;
    return !paths.front().is_riscv() && !std::all_of(paths.begin(), paths.end(), [&ids](const Path& path) {
        return ids.insert(path.trace_id).second;
    });
}

perf::Event event_for(const Machine& machine, const CoresightBus& devices, const PerfPlan& plan) {
    perf::Event event{.name = plan.event_name,
                      .layout = plan.mode == PerfMode::PerThread ? perf::Layout::PerThread : perf::Layout::PerCpu,
                      .config = etm_config(plan.options),
                      .exclude_user = plan.options.exclude_user,
                      .exclude_kernel = plan.options.exclude_kernel,
                      .timestamp_clock = machine.firmware.frequency_of(*machine.firmware.first_of("timestamp"))};
    event.sources = devices.describe(plan.paths, plan.options);
    event.per_thread_with_cpu = have_clashing_ids(plan.paths);
    return event;
}

const Path& first_path(const PerfPlan& plan, CpuId cpu) {
    const auto path =
        std::find_if(plan.paths.begin(), plan.paths.end(), [cpu](const Path& each) { return each.cpu() == cpu; });
    return path != plan.paths.end() ? *path : plan.paths.front();
}

}  // namespace

PerfFiles::PerfFiles(Machine& machine, const CoresightBus& devices, const PerfPlan& plan, TaskId first_task,
                     const std::filesystem::path& out)
    : machine_(machine),
      devices_(devices),
      plan_(plan),
      out_(out),
      file_(out / "perf.data", event_for(machine, devices, plan)),
      ids_clash_(have_clashing_ids(plan.paths)),
      snapshot_(out / "snapshot", first_path(plan, machine.os.cpu).sink->name, first_task,
                sources_with(first_path(plan, machine.os.cpu)), devices.form_of(plan.paths.front())) {
    add_source(first_path(plan, machine.os.cpu));
    const DriverParams::TraceIds scheme = machine.driver.id_scheme();
    const bool announces_ids = scheme != DriverParams::TraceIds::Legacy && !plan.paths.front().is_riscv();
    for (const Path& path : announces_ids ? std::span(plan.paths) : std::span<const Path>{}) {
        const auto sink = static_cast<std::uint32_t>(machine.firmware.index_of(*path.sink) + 1);
        file_.write(perf::HardwareId{path.cpu(), path.trace_id,
                                     scheme == DriverParams::TraceIds::PerSink ? std::optional(sink) : std::nullopt});
    }
    if (ids_clash_) {
        machine.records.perf_can_read = false;
        machine.records.warn(
            "some CPUs have the same trace ID on different sinks, which perf 6.1 cannot read; tracefab decode can");
    }
}

void PerfFiles::add_mapping(const perf::Origin& origin, const Mapping& mapping) {
    snapshot_.add(mapping);
    file_.write(perf::Mmap2{origin, mapping.start, mapping.size, mapping.file_offset, mapping.path});
}

void PerfFiles::add_kernel(const Mapping& image) {
    snapshot_.add(image);
    file_.write(perf::KernelMmap{image.start, image.size});
}

std::vector<TraceSource> PerfFiles::sources_with(const Path& path) const {
    std::vector<Path> paths = plan_.paths;
    std::erase_if(paths, [&](const Path& other) { return ids_clash_ && other.sink != path.sink; });
    return devices_.describe(paths, plan_.options);
}

SnapshotOutput& PerfFiles::snapshot_for(const Path& path) {
    const std::string& sink = path.sink->name;
    if (!ids_clash_ || sink == snapshot_.description.buffer_name) {
        return snapshot_;
    }
    if (!more_snapshots_.contains(sink)) {
        more_snapshots_.try_emplace(sink, out_ / ("snapshot-" + sink), sink, *snapshot_.description.task,
                                    sources_with(path), devices_.form_of(path));
    }
    return more_snapshots_.at(sink);
}

void PerfFiles::add_source(const Path& path) {
    if (sources_.insert(path.cpu()).second) {
        snapshot_for(path).description.sources.push_back(devices_.source(path).describe(plan_.options, path.trace_id));
    }
}

void PerfFiles::save(std::span<const RingEntry> entries, ExecutionLog& log) {
    const bool per_thread = plan_.mode == PerfMode::PerThread;
    while (!entries.empty()) {
        const perf::Origin& origin = entries.front().origin;
        // A thread that got a new ID at an exec must seem to have a ring of its own.
        const auto same_ring =
            std::span(entries.begin(), std::find_if(entries.begin(), entries.end(), [&](const RingEntry& entry) {
                          return per_thread && entry.origin.tid != origin.tid;
                      }));
        const BufferPart& last = same_ring.back().frames;
        perf::Auxtrace record{.offset = entries.front().frames.offset,
                              .size = last.offset + last.size - entries.front().frames.offset};
        if (per_thread) {
            record.ring = ring_of_thread_.try_emplace(origin.tid, ring_of_thread_.size()).first->second;
            record.tid = origin.tid;
        } else {
            record.ring = raw(origin.cpu);
            record.cpu = origin.cpu;
        }
        file_.write(record);
        for (const RingEntry& entry : same_ring) {
            SnapshotOutput& snapshot = snapshot_for(*entry.path);
            const BufferId buffer = machine_.memory.deliver(
                entry.frames,
                [&](ByteView frames) {
                    file_.write_trace(frames);
                    snapshot.write(frames);
                },
                devices_.sink(*entry.path).writes_frames());
            snapshot.end_harvest();
            log.deliveries.push_back({entry.number, buffer});
        }
        entries = entries.subspan(same_ring.size());
    }
}

void PerfFiles::finish() {
    file_.write(perf::FinishedRound{});
    file_.finish();
    write_symfs(out_ / "symfs", snapshot_.description.mappings);
    snapshot_.finish();
    for (auto& [sink, snapshot] : more_snapshots_) {
        snapshot.description.mappings = snapshot_.description.mappings;
        snapshot.finish();
    }
}

}  // namespace tracefab::os
