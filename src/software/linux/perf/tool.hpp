#pragma once

#include "software/linux/linux_machine.hpp"
#include "software/linux/perf/options/drain_plan.hpp"
#include "software/linux/session.hpp"

namespace tracefab::os {

class PerfSession;

/// `perf record` itself: a task that sleeps until a ring or a signal wakes it, and takes time to save what rings hold.
class PerfTool final : public Daemon {
public:
    PerfTool(PerfSession& session, LinuxMachine& machine, const ToolParams& params,
             const std::optional<SnapshotPlan>& snapshots)
        : session_(session), machine_(machine), params_(params), snapshots_(snapshots) {}

    /// Sets the times of the signals that ask for snapshots.
    void begin(Time now);
    void notice_data();
    void finish() override;
    std::uint64_t cpu_mask() const override { return params_.cpu_mask; }
    Step step(Processor& cpu) override;

private:
    /// What its last work was for.
    enum class Work : std::uint8_t { Nothing, Reading, Signal, Snapshot };

    void signal();
    void signal_after(Time last, Time period);
    /// Looks at the rings, and returns how long it takes to save what it found.
    Time begin_saving();
    void end(Processor& cpu);

    PerfSession& session_;
    LinuxMachine& machine_;
    ToolParams params_;
    const std::optional<SnapshotPlan>& snapshots_;
    Work work_ = Work::Nothing;
    bool has_news_ = false;
    bool has_signal_ = false;
    bool is_in_snapshot_ = false;  ///< From the signal on.
    bool has_taken_snapshot_ = false;
    bool must_finish_ = false;
};

}  // namespace tracefab::os
