#pragma once

#include <filesystem>
#include <optional>

#include "files/perf_writer.hpp"
#include "os/coresight/bus.hpp"
#include "os/perf/aux_ring.hpp"
#include "os/perf/perf_plan.hpp"
#include "os/session.hpp"
#include "os/snapshot_output.hpp"
#include "workload/replay.hpp"

namespace tracefab::os {

/// `perf record` with one cs_etm event on the task. The event starts each time that the task is scheduled in, and
/// stops with a harvest each time that it is scheduled out. The tool's reading of the ring takes no time.
class PerfSession final : public Session {
public:
    /// The plan must have a path from the task's CPU.
    PerfSession(Machine& machine, CoresightBus& devices, PerfPlan plan, const Replay& task, std::filesystem::path out);

    void begin(Processor& cpu) override;
    void task_mapped(Processor& cpu, const Mapping& mapping) override;
    void task_scheduled_in(Processor& cpu) override;
    void task_scheduled_out(Processor& cpu) override;
    void end(Processor& cpu) override;

private:
    Buffer allocate_ring();
    perf::Origin origin(const Processor& cpu) const;
    void close_handle(Processor& cpu, const Harvest& harvest);
    void read_ring(const Processor& cpu);

    Machine& machine_;
    CoresightBus& devices_;
    PerfPlan plan_;
    const Path& path_;
    const Replay& task_;
    std::filesystem::path out_;
    AuxRing ring_;
    SnapshotOutput snapshot_;
    std::optional<perf::Writer> file_;
    std::optional<BufferPart> handle_;  ///< The space that the running event may fill, fixed when it started.
    bool has_started_ = false;
};

}  // namespace tracefab::os
