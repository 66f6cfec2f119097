#pragma once

#include <optional>

#include "os/coresight/bus.hpp"
#include "os/machine.hpp"
#include "os/session.hpp"
#include "workload/replay.hpp"

namespace tracefab::os {

/// Boots, runs one task under a session, and pauses the simulation. The kernel's own code takes time but has no
/// instructions, so trace shows it as a gap.
class Kernel : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Kernel;

    /// At the limit the task is killed, and the session ends as it would after an exit.
    Kernel(const sc_core::sc_module_name& name, Machine& machine, CoresightBus& devices, Session& session, Replay& task,
           Time limit);

    bool has_finished() const { return finished_; }
    bool killed_at_limit() const { return killed_; }

private:
    void start_of_simulation() override;
    void on_limit();
    void run(Processor& cpu);
    /// Returns how long the task sleeps, or nothing if it will not run again.
    std::optional<Time> run_until_blocked(Processor& cpu);

    Machine& machine_;
    CoresightBus& devices_;
    Session& session_;
    Replay& task_;
    Time limit_;
    sc_core::sc_event limit_reached_;
    bool past_limit_ = false;
    bool killed_ = false;
    bool finished_ = false;
};

}  // namespace tracefab::os
