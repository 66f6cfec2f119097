#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "os/coresight/bus.hpp"
#include "os/machine.hpp"
#include "os/session.hpp"
#include "workload/replay.hpp"

namespace tracefab::os {

/// A task, and the session that traces it.
struct Job {
    std::unique_ptr<Replay> task;
    std::unique_ptr<Session> session;
};

/// Boots, runs jobs one after another, and pauses the simulation. The kernel's own code takes time but has no
/// instructions, so trace shows it as a gap.
class Kernel : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Kernel;
    /// Gives the job of that number, from 0; or nothing after the last.
    using Jobs = std::function<std::optional<Job>(std::size_t number)>;

    /// At the limit, and when a hang has outlasted the user's patience, the task is killed. Its session then ends as
    /// it would after an exit, and no other begins.
    Kernel(const sc_core::sc_module_name& name, Machine& machine, CoresightBus& devices, Jobs jobs, Time limit);

    /// How many instructions the CPU had retired as each job began.
    const std::vector<std::uint64_t>& job_starts() const { return job_starts_; }
    bool has_killed() const { return killed_; }

private:
    void start_of_simulation() override;
    void on_kill();
    void run(Processor& cpu);
    void run_job(Processor& cpu);
    /// Returns how long the task sleeps, or nothing if it will not run again.
    std::optional<Time> run_until_blocked(Processor& cpu);

    Machine& machine_;
    CoresightBus& devices_;
    Jobs jobs_;
    Job job_;
    std::vector<std::uint64_t> job_starts_;
    Time limit_;
    sc_core::sc_event kill_;
    bool is_killing_ = false;
    bool killed_ = false;
};

}  // namespace tracefab::os
