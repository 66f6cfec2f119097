#pragma once

#include "software/linux/perf/trace_event.hpp"
#include "software/linux/session.hpp"

namespace tracefab::os {

/// `perf record` itself: a task that sleeps until a ring or a signal wakes it, and takes time to save what rings hold.
class PerfTool final : public Daemon {
public:
    PerfTool(LinuxMachine& machine, const PerfPlan& plan, const ToolParams& params, Rings& rings, TraceEvent& event)
        : machine_(machine), plan_(plan), params_(params), rings_(rings), event_(event) {}

    /// Opens the event, and sets the times of the signals that ask for snapshots. The files must last until it exits.
    void begin(Processor& cpu, PerfFiles& files);
    void finish() override;
    std::uint64_t cpu_mask() const override { return params_.cpu_mask; }
    Step step(Processor& cpu) override;

private:
    /// What its last work was for.
    enum class Work : std::uint8_t { Nothing, Reading, Signal, Snapshot };

    void notice_data();
    void signal();
    void signal_after(Time last, Time period);
    /// Looks at the rings, and returns how long it takes to save what it found.
    Time begin_saving();
    void end(Processor& cpu);

    LinuxMachine& machine_;
    const PerfPlan& plan_;
    const std::optional<SnapshotPlan>& snapshots_ = plan_.drain.snapshots;
    ToolParams params_;
    Rings& rings_;
    TraceEvent& event_;
    PerfFiles* files_ = nullptr;
    Work work_ = Work::Nothing;
    bool has_news_ = false;
    bool has_signal_ = false;
    bool is_in_snapshot_ = false;  ///< From the signal on.
    bool has_taken_snapshot_ = false;
    bool must_finish_ = false;
};

}  // namespace tracefab::os
