#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>

#include "files/perf/writer.hpp"
#include "machine/delivery/session_files.hpp"
#include "machine/delivery/snapshot_output.hpp"
#include "software/linux/coresight/bus.hpp"
#include "software/linux/perf/aux_ring.hpp"
#include "software/linux/perf/options/perf_plan.hpp"

namespace tracefab::os {

/// Here and now. A null task is the idle one.
inline perf::Origin origin_of(const Processor& cpu, const Task* task) {
    return {task != nullptr ? task->process : TaskId{}, task != nullptr ? task->id : TaskId{}, cpu.id(), cpu.now()};
}

/// What a perf session leaves: perf.data, symfs, and of trace the snapshot. If it only counts, nothing but a size.
class PerfFiles {
public:
    PerfFiles(LinuxMachine& machine, const CoresightBus& devices, const PerfPlan& plan, TaskId first_task,
              const std::filesystem::path& out, SessionFiles& files);

    void write(perf::Record record);
    void write_sample(const perf::Sample& sample) { file_.write_sample(sample); }
    void add_mapping(const perf::Origin& origin, const Mapping& mapping);
    void add_kernel(const Mapping& image);
    /// The path's tracer is about to trace.
    void add_source(const Path& path);
    void save(const RingCopy& copy, TraceMemory::Afterwards afterwards);
    void note_size(Time now) { growth_.note(now, file_.size()); }
    void finish(Time now);

private:
    bool has_snapshot_for_each_sink() const { return ids_clash_ || plan_.has_core_sink(); }
    void begin_trace();
    void announce_trace_ids();
    void add_image(const Mapping& mapping);
    void add_sources_in(const DeliveredBuffer& harvest, const Path& harvester);
    /// Those that share a snapshot with the path's.
    std::vector<TraceSource> sources_with(const Path& path) const;
    /// Null if the session only counts.
    SnapshotOutput* snapshot_for(const Path& path);
    /// Writes one AUXTRACE record.
    void save_record(const RingCopy& copy, TraceMemory::Afterwards afterwards);
    void save_harvest(const RingEntry& entry, perf::Auxtrace record, TraceMemory::Afterwards afterwards);

    LinuxMachine& machine_;
    const CoresightBus& devices_;
    const PerfPlan& plan_;
    TaskId first_task_;
    std::filesystem::path out_;
    SessionFiles& files_;
    perf::Event event_;
    perf::Writer file_;
    /// If it only counts: a temporary file with just the harvests that must be decoded to tell what they would give.
    std::optional<perf::Writer> doubtful_;
    CpuId named_cpu_ = perf::any_cpu;  ///< Whose bare trace a thread's AUX records are.
    bool ids_clash_;
    FileGrowth growth_;
    KnownMappings mappings_;
    std::set<Address> modules_;
    /// By folder, and "snapshot" is the first. Where sources share IDs or have no frames, each sink needs one of its
    /// own.
    std::map<std::string, SnapshotOutput> snapshots_;
    std::set<CpuId> sources_;
    std::map<TaskId, std::uint32_t> ring_of_thread_;
};

}  // namespace tracefab::os
