#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>

#include "files/perf_writer.hpp"
#include "os/coresight/bus.hpp"
#include "os/execution_log.hpp"
#include "os/perf/perf_plan.hpp"
#include "os/snapshot_output.hpp"

namespace tracefab::os {

/// A harvest that lies in a ring.
struct RingEntry {
    BufferPart frames;
    perf::Origin origin;
    const Path* path = nullptr;
    std::size_t number = 0;  ///< Among the run's harvests.
};

/// What a perf session leaves: perf.data, symfs and the snapshot.
class PerfFiles {
public:
    PerfFiles(Machine& machine, const CoresightBus& devices, const PerfPlan& plan, TaskId first_task,
              const std::filesystem::path& out);

    void write(const perf::Record& record) { file_.write(record); }
    void add_mapping(const perf::Origin& origin, const Mapping& mapping);
    void add_kernel(const Mapping& image);
    /// The path's tracer is about to trace.
    void add_source(const Path& path);
    /// Copies consecutive harvests out of one ring.
    void save(std::span<const RingEntry> entries, ExecutionLog& log);
    void finish();

private:
    /// Those that share a snapshot with the path's.
    std::vector<TraceSource> sources_with(const Path& path) const;
    SnapshotOutput& snapshot_for(const Path& path);

    Machine& machine_;
    const CoresightBus& devices_;
    const PerfPlan& plan_;
    std::filesystem::path out_;
    perf::Writer file_;
    bool ids_clash_;
    SnapshotOutput snapshot_;
    /// Where two sinks' sources share IDs, a snapshot can hold only one sink's. These hold the others.
    std::map<std::string, SnapshotOutput> more_snapshots_;
    std::set<CpuId> sources_;
    std::map<TaskId, std::uint32_t> ring_of_thread_;
};

}  // namespace tracefab::os
