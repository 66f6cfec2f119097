#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "files/recording/reader.hpp"
#include "files/recording/writer.hpp"
#include "host/temporary_folder.hpp"
#include "machine/machine.hpp"
#include "machine/records/execution_log.hpp"
#include "software/guest/verdict/executed_code.hpp"

namespace tracefab::guest {

/// What each CPU ran that its tracer was asked to trace. The instructions go into a recording on disk, in which each
/// CPU is a task.
class Chronicle {
public:
    /// How software had set up a tracer when it enabled it.
    struct Setup {
        TraceSource source;
        bool excludes_user = false;
        bool excludes_kernel = false;
        std::size_t number = 0;  ///< Counts those that differ, in the order of their first use.
    };
    /// What lies behind the trace in one file.
    struct Origins {
        std::set<const Setup*> setups;
        ExecutedCode::Selection code;

        void add(Origins more) {
            setups.merge(more.setups);
            code.tasks.merge(more.code.tasks);
            code.kernel_epochs.merge(more.code.kernel_epochs);
        }
    };

    /// User code that a task ran with its CPU's tracer off, after it had been traced.
    struct Untraced {
        CpuId cpu{};
        TaskId task{};
        Time end;
        std::uint64_t instructions = 0;
    };

    Chronicle(const Platform& platform, KernelLevel kernel_level);

    /// Has the CPU retire the events, from the processor's thread or one that stands in for it.
    void run(Processor& processor, std::span<CpuEvent> events, Context context);
    void note_enable(CpuId cpu);
    void note_untraced(CpuId cpu, Time end, std::uint64_t instructions);
    const std::deque<Untraced>& untraced() const { return untraced_; }
    void note_task(CpuId cpu, TaskId task) { cpus_.at(raw(cpu)).task = task; }
    TaskId task_on(CpuId cpu) const { return cpus_.at(raw(cpu)).task; }
    ExecutedCode& code() { return code_; }
    const Platform& platform() const { return platform_; }

    /// Gives the session what the period holds, unless an earlier one has that.
    Origins claim(std::size_t session, const DeliveredPeriod& period);
    /// Shares out all that ran. What no file holds goes to the session that has the rest of its tracer's run, or else
    /// to the nearest in time that knows its task, or else to a log that is added at the end.
    void fill(std::vector<ExecutionLog>& logs, const std::function<bool(std::size_t, TaskId)>& knows);
    void add_slices(TaskSlices& slices, const std::function<std::string(TaskId)>& name_of) const;
    /// What the logs point into. Call it once.
    std::shared_ptr<RecordingReader> finish_recording();

private:
    struct Stretch {
        Segment segment;
        const Setup* setup = nullptr;
        const ExecutedCode::OfTask* code = nullptr;
        ExecutedCode::Epoch first_epoch = 0;
        ExecutedCode::Epoch last_epoch = 0;
        ExecutedCode::Epoch run = 0;  ///< That in which its own tracer was enabled.
        bool has_user = false;
        /// The positions of its first instruction in the kernel, and after its last.
        std::uint64_t kernel_first = UINT64_MAX;
        std::uint64_t kernel_end = 0;
        std::optional<std::size_t> session;
    };
    struct OfCpu {
        const TraceEncoder* tracer = nullptr;
        TaskWriter* writer = nullptr;
        std::uint64_t written = 0;
        TaskId task{};
        const Setup* setup = nullptr;
        ExecutedCode::Epoch run = 0;
        std::deque<Stretch> stretches;
    };

    const Platform& platform_;
    KernelLevel kernel_level_;
    TemporaryFolder folder_;
    RecordingWriter recording_{folder_ / "truth.tfr"};
    ExecutedCode code_;
    ExecutedCode::Epoch epoch_ = 0;
    std::deque<Setup> setups_;
    std::vector<OfCpu> cpus_;
    std::deque<Untraced> untraced_;
};

}  // namespace tracefab::guest
