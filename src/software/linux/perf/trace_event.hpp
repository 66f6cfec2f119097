#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "machine/records/execution_log.hpp"
#include "software/linux/perf/action_counters.hpp"
#include "software/linux/perf/rings.hpp"

namespace tracefab::os {

/// A session's trace event on every CPU: it calls the drivers in Linux's order, and puts their harvests into the rings.
class TraceEvent final : private RingHandles {
public:
    TraceEvent(LinuxMachine& machine, CoresightBus& devices, const PerfPlan& plan, Rings& rings,
               AddressFilters& filters);

    /// These two start and stop an event that is CPU-wide. The files must last from one to the other.
    void begin(Processor& cpu, PerfFiles& files);
    void end(Processor& cpu);

    /// Each acts on the CPU that calls it.
    void set_task(const Processor& cpu, const Task* task) { slot_of(cpu).task = task; }
    void start(Processor& cpu);
    void stop(Processor& cpu);
    /// An event that is CPU-wide does not come back with its CPU.
    void unplug(Processor& cpu);

    /// Enables again what was disabled until the tool had read these rings.
    void enable(Processor& cpu, const std::vector<std::uint32_t>& ring_numbers);
    /// Disables the event on every CPU, and enables it again.
    void suspend(Processor& cpu);
    void resume(Processor& cpu);

    const Task* task_on(CpuId cpu) const { return slots_[raw(cpu)].task; }
    /// Nothing while the event is not meant to run there.
    std::optional<Coverage> coverage(CpuId cpu) const { return slots_[raw(cpu)].coverage; }
    bool is_tracing(CpuId cpu) const { return coverage(cpu) == Coverage::Traced; }
    bool is_paused(CpuId cpu) const;
    bool is_unplugged(CpuId cpu) const { return coverage(cpu) == Coverage::Unplugged; }

    /// Called when a ring has news for whoever polls it.
    std::function<void()> on_news;

private:
    /// The event as one CPU has it.
    struct Slot {
        const Path* path = nullptr;
        std::optional<Coverage> coverage;
        const Task* task = nullptr;
        BufferPart space;  ///< What the running event may fill, fixed when it opened its handle.
        bool has_handle = false;
        bool is_running = false;  ///< Its path and its source are enabled, though a TRBE may have halted the trace.
    };

    /// What the events that write to one ring share.
    struct Group {
        std::optional<ActionCounters> counters;
        std::set<TaskId> disabled_for;  ///< Each task has an event of its own; a CPU-wide one is task 0's.
        bool refused = false;           ///< The last start failed.
        bool is_paused = false;
        bool has_started = false;
    };

    Slot& slot_of(const Processor& cpu) { return slots_[raw(cpu.id())]; }
    Group& group_of(const Processor& cpu);
    TaskId owner(const Slot& slot) const { return plan_.is_cpu_wide() ? TaskId{} : slot.task->id; }

    bool enable_source(Processor& cpu);
    /// Stops the event until the tool enables it.
    void disable(Processor& cpu, Coverage reason);
    void start_disabled(Processor& cpu);
    /// For the next poll, unless one is set. There is none while the event runs nowhere.
    void set_poll_timer();
    /// Each sink has a worker, which drains it on a CPU that is tracing into it.
    void wake_workers();
    void poll(Processor& cpu);
    void set_paused(Processor& cpu, bool pause);
    /// Harvests, and leaves the path up.
    void drain(Processor& cpu, Sink::Occasion occasion);
    /// The event does not run again until the tool has read the ring.
    void leave_to_tool(Processor& cpu);

    bool overwrite() const override { return plan_.takes_snapshots(); }
    bool is_open(const Processor& cpu) const override { return slots_[raw(cpu.id())].has_handle; }
    const BufferPart& space(const Processor& cpu) const override { return slots_[raw(cpu.id())].space; }
    std::uint64_t wake_mark(const Processor& cpu) const override;
    void skip(Processor& cpu, std::uint64_t bytes) override;
    void close(Processor& cpu, const Harvest& harvest) override;
    /// If the ring has no room for a sink that writes into it, this fails and leaves the event to the tool.
    bool open(Processor& cpu) override;
    void halt(Processor& cpu) override;

    /// Does nothing unless the event is CPU-wide.
    void on_each_cpu(Processor& cpu, void (TraceEvent::*action)(Processor&));

    LinuxMachine& machine_;
    CoresightBus& devices_;
    const PerfPlan& plan_;
    Rings& rings_;
    AddressFilters& filters_;
    PerfFiles* files_ = nullptr;
    std::vector<Slot> slots_;
    std::map<std::uint32_t, Group> groups_;                           ///< By the number of their ring.
    std::map<const ComponentDescription*, Time> workers_rest_until_;  ///< By sink; never while one is at work.
    Time began_;
    bool has_poll_timer_ = false;
    bool is_suspended_ = false;
};

}  // namespace tracefab::os
