#pragma once

#include <memory>
#include <optional>

#include "software/linux/coresight/bus.hpp"
#include "software/linux/kernel/job.hpp"

namespace tracefab::os {

/// Boots, runs the workload on every CPU under one set of sessions after another, and pauses the simulation.
class Kernel : public sc_core::sc_module {
public:
    /// The job is cut at the limit, and when a hang has outlasted the user's patience.
    Kernel(const sc_core::sc_module_name& name, LinuxMachine& machine, const Platform& platform, CoresightBus& devices,
           std::shared_ptr<RecordingReader> workload, JobPlan jobs, Time limit);

    /// Brings the limit forward to the present.
    void cut_short() { set_limit(now()); }

    Time now() const { return machine_.now(); }
    const WorkloadPace& pace() const { return scheduler_.pace; }
    double share_done() const { return job_.share_done(); }
    std::optional<Time> cut_time() const { return job_.result().cut_time; }
    const std::optional<Diagnosis>& stalemate() const { return job_.result().stalemate; }
    bool has_killed() const { return job_.result().has_killed; }
    bool has_run_out() const { return job_.result().has_run_out; }
    bool has_finished() const { return job_.result().has_finished; }

private:
    void start_of_simulation() override;
    void boot(Processor& cpu);
    void set_limit(Time time);

    LinuxMachine& machine_;
    CoresightBus& devices_;
    Time limit_;
    Turnstile turnstile_{"turnstile"};
    TaskTable tasks_;
    Executor executor_;
    TaskScheduler scheduler_;
    Job job_;
};

}  // namespace tracefab::os
