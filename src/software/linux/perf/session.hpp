#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "software/linux/perf/action_counters.hpp"
#include "software/linux/perf/aux_ring.hpp"
#include "software/linux/perf/files.hpp"
#include "software/linux/perf/tool.hpp"
#include "software/linux/perf/sampler.hpp"
#include "software/linux/session.hpp"

namespace tracefab::os {

/// The kernel's side of `perf record` with at most one trace event: when the event runs on each CPU, its rings,
/// which tasks are sampled, and the records that describe tasks.
///
/// perf_session.cpp follows the tasks, perf_events.cpp starts and stops the event, perf_drains.cpp harvests while it
/// runs, and perf_rings.cpp has the rings.
class PerfSession final : public Session {
public:
    /// Only call chains need the recording.
    PerfSession(LinuxMachine& machine, CoresightBus& devices, const PerfPlan& plan, const ToolParams& tool,
                std::filesystem::path out, std::shared_ptr<RecordingReader> recording = nullptr);

    void begin(Processor& cpu, const Task& first, const Mapping& kernel) override;
    Daemon* daemon() override { return &tool_; }
    void end(Processor& cpu) override;

    void task_forked(Processor& cpu, const Task& child) override;
    void task_execed(Processor& cpu, const Task& task, const CodeMap* old_code) override;
    void task_mapped(Processor& cpu, const Task& task, const Mapping& mapping) override;
    void task_ended(Processor& cpu, const Task& task) override;
    void user_code_begins(Processor& cpu, const Task& task) override;
    std::uint64_t user_code_ended(Processor& cpu, const Task& task, Cpu::Stop reason) override;
    void kernel_work_begins(Processor& cpu, const Task& task, const Routine& entry) override;
    std::uint64_t kernel_work_ended(Processor& cpu) override;
    void switching_out(Processor& cpu, const Task* previous, const Task* next) override;
    void switched_in(Processor& cpu, const Task* previous, const Task* next) override;
    std::optional<Coverage> coverage(CpuId cpu, Privilege privilege) const override;

    // For the tool.
    bool is_cpu_wide() const { return plan_.mode == PerfMode::CpuWide; }
    /// Notes what is to be saved of the rings as they are now, and returns how many bytes that is.
    std::uint64_t look_at_rings(ToolParams::SnapshotCopy rule);
    /// Saves that, and enables again the events of the rings that had any.
    void read_rings(Processor& cpu);
    /// Disables the event on every CPU, and enables it again.
    void suspend(Processor& cpu);
    void resume(Processor& cpu);
    void stop_for_good(Processor& cpu);

private:
    struct Ring {
        AuxRing aux;
        RingCopy seen;
        std::unique_ptr<ActionCounters> counters;
        std::set<TaskId> disabled_for;  ///< Each task has an event of its own; a CPU-wide one is task 0's.
        bool refused = false;           ///< The last start failed.
        bool is_paused = false;
        bool has_started = false;
        bool has_trace = false;
    };

    /// The event as one CPU has it.
    struct Slot {
        const Path* path = nullptr;
        std::optional<Coverage> coverage;  ///< Nothing while the event is not meant to run.
        const Task* task = nullptr;
        BufferPart space;  ///< What the running event may fill, fixed when it opened its handle.
        bool has_handle = false;
    };

    static perf::Origin origin_of(const Processor& cpu, const Task* task);
    void note_switch(Processor& cpu, const Task* own, const Task* other, bool out);
    bool follows(const Task* task) const;
    bool samples(const Processor& cpu, const Task& task) const;
    bool describes(const Task& task) const;
    std::uint32_t ring_number(CpuId cpu) const { return plan_.mode == PerfMode::PerThread ? 0 : raw(cpu); }
    TaskId event_owner(const Slot& slot) const { return is_cpu_wide() ? TaskId{} : slot.task->id; }
    bool is_snapshot_mode() const { return plan_.drain.snapshots.has_value(); }

    Ring& ring_for(CpuId cpu);
    SinkLease& lease_for(const Path& path);
    std::optional<SinkLease> lease_ring(const Path& path);
    InputError no_room(const Path& path) const;
    void start_disabled(Processor& cpu);
    void free_rings();

    /// For the next poll, unless one is set. There is none while the event runs nowhere.
    void set_poll_timer(Time now);
    void wake_workers(Time now);
    void poll(Processor& cpu);
    void set_paused(Processor& cpu, bool pause);
    void drain(Processor& cpu, Sink::Occasion occasion);

    void start(Processor& cpu);
    bool enable_source(Processor& cpu);
    void stop(Processor& cpu);
    /// Stops the event until the tool enables it.
    void disable(Processor& cpu, Coverage reason);
    /// If the ring has no room for an ETR that writes into it, this fails and leaves the event to the tool.
    bool open_handle(Processor& cpu);
    void close_handle(Processor& cpu, const Harvest& harvest);
    void call_on(Processor& cpu, CpuId other, const Processor::Work& work);
    void on_each_cpu(Processor& cpu, void (PerfSession::*action)(Processor&));
    bool is_for_perf_to_decode() const { return plan_.has_trace() && !plan_.paths.front().is_riscv(); }
    void warn_of_empty_view();
    void warn_of_slow_counter();
    void note_replacement(const Task& task, const Mapping& mapping);
    void warn_of_overlap(const Task& task, const CodeMap& old_code);

    LinuxMachine& machine_;
    CoresightBus& devices_;
    const PerfPlan& plan_;
    std::filesystem::path out_;
    PerfTool tool_;
    AddressFilters filters_{plan_.filters};
    std::optional<PerfFiles> files_;
    std::optional<Sampler> sampler_;
    const Task* first_ = nullptr;
    std::vector<Slot> slots_;
    std::map<std::uint32_t, Ring> rings_;
    std::map<std::string, SinkLease> leases_;
    std::map<TaskId, Time> stopped_at_;
    Time shortest_absence_ = Time::never();  ///< Of any task, from a stop of its event to the next start.
    std::map<const ComponentDescription*, Time> workers_rest_until_;  ///< By sink; never while one is at work.
    Time began_;
    bool has_poll_timer_ = false;
    bool is_suspended_ = false;
    bool has_warned_of_exec_ = false;
    bool has_warned_of_mapping_ = false;
};

}  // namespace tracefab::os
