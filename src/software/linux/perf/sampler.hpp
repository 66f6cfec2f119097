#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "software/linux/kernel/task.hpp"
#include "software/linux/linux_machine.hpp"
#include "software/linux/perf/options/sample_plan.hpp"
#include "workload/generate/stand_ins.hpp"
#include "workload/task_stacks.hpp"

namespace tracefab::os {

/// The counters of a session's sampled events, and the handler of their overflows.
///
/// They count while a task runs its own code, and from its entry to the kernel until it returns or is switched out.
/// They stand still in the handler, so that a task makes headway at any period. With os.throttle_samples off,
/// only samples in the kernel are throttled, and each system call starts their count afresh.
class Sampler {
public:
    using Output = std::function<void(const perf::Sample&)>;

    /// The counters go with each task, unless they are `per_cpu`.
    Sampler(LinuxMachine& machine, const SamplePlan& plan, bool per_cpu, std::shared_ptr<RecordingReader> recording,
            Output output);
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;

    void count_user_code(Processor& cpu, const Task& task);
    /// Returns how many samples it took. The caller spends their time.
    std::uint64_t end_user_code(Processor& cpu, const Task& task, Cpu::Stop reason);
    void count_kernel(Processor& cpu, const Task& task, const Routine& entry);
    /// The same for the kernel's work, if that is being counted.
    std::uint64_t end_kernel(Processor& cpu);
    void forget(const Task& task);
    bool has_sampled() const { return has_sampled_; }

private:
    /// For each event, how much more it must count to overflow. Not positive while an overflow waits.
    using Remainders = std::vector<std::int64_t>;

    /// What one CPU is counting.
    struct Stretch {
        std::optional<Privilege> level;
        Remainders* left = nullptr;
        Cycle start;
        Cycle stalls_before;
        std::vector<Cycle> busy_until_overflow;  ///< For each event, in user code. It outlasts stretches too.
        std::vector<Throttle> throttles;         ///< For each event. They outlast stretches.
        TaskMoment moment;
        perf::Origin origin;
        const Routine* routine = nullptr;
        Time alarm = Time::never();  ///< The earliest timer that is set. It outlasts stretches, which are often short.
    };

    static bool is_counted(const perf::SampledEvent& event, Privilege level);
    static std::int64_t period_on(const Processor& cpu, const perf::SampledEvent& event);

    Stretch& begin_stretch(Processor& cpu, const Task& task, Privilege level);
    /// How long the task must be busy for the event to count so much.
    Cycle time_to_count(const Processor& cpu, const Task& task, const perf::SampledEvent& event,
                        std::int64_t count) const;
    /// Interrupts user code at the next overflow, or sets a timer to look again.
    void watch(Processor& cpu);
    /// Counts a sample's interrupt. Returns how many of the event's counts then go uncounted.
    std::int64_t throttle(const Processor& cpu, std::size_t index, Time time);
    void record(perf::Sample sample, const TaskMoment& moment);

    LinuxMachine& machine_;
    const SamplePlan& plan_;
    bool per_cpu_;
    Output output_;
    SampleTally& tally_;
    std::shared_ptr<RecordingReader> recording_;
    std::optional<TaskStacks> stacks_;
    std::vector<Stretch> stretches_;
    std::map<std::size_t, Remainders> remainders_;  ///< By CPU, or by a task's number.
    bool has_sampled_ = false;
};

}  // namespace tracefab::os
