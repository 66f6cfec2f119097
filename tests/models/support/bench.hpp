// A fresh SystemC kernel for each test, and access to registers from outside it.
#pragma once

#include <functional>
#include <memory>
#include <systemc>

#include "tracefab/base/registers/register_file.hpp"

namespace tracefab::test {

/// Replaces the simulation context, which IEEE 1666 does not provide for. Make it before any module.
class FreshKernel {
public:
    FreshKernel();
    ~FreshKernel();
    FreshKernel(const FreshKernel&) = delete;
    FreshKernel& operator=(const FreshKernel&) = delete;

private:
    std::unique_ptr<sc_core::sc_simcontext> context_;
};

/// Derive a test's fabric from this, or make one before the modules.
struct Bench {
    explicit Bench(const SchedulerParams& params = {.pace = Pace::RunAhead}) : scheduler("scheduler", params) {}

    /// Simulates up to and including `time`. The first call ends elaboration.
    void run_to(Time time);
    void run_for(Time duration) { run_to(scheduler.kernel_time() + duration); }
    /// Simulates up to and including an edge of `clock`.
    void run_to(Cycle edge) { run_to(clock.time_of(edge)); }
    void run_for(Cycle cycles) { run_to(clock.cycle() + cycles); }
    /// Simulates until `software`, which may wait, has returned. Throws if that takes longer than `limit`.
    void run_thread(const std::function<void()>& software, Time limit = seconds(10));

    FreshKernel kernel;
    Scheduler scheduler;
    ClockDomain clock{scheduler, megahertz(1000)};
};

/// Accesses that take no time, as software makes them. They throw on a bus error.
std::uint32_t read_register(RegisterFile& registers, const Register& which);
void write_register(RegisterFile& registers, const Register& which, std::uint32_t value);
void unlock(RegisterFile& registers);

}  // namespace tracefab::test
