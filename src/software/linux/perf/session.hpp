#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

#include "software/linux/perf/sampler.hpp"
#include "software/linux/perf/tool.hpp"
#include "software/linux/session.hpp"

namespace tracefab::os {

/// `perf record` with at most one trace event. It follows the tasks: when the event runs on each CPU, which tasks are
/// sampled, and the records that describe them.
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
    void cpu_goes_down(Processor& cpu) override { event_.unplug(cpu); }
    std::optional<Coverage> coverage(CpuId cpu, Privilege privilege) const override;

private:
    void note_switch(Processor& cpu, const Task* own, const Task* other, bool out);
    bool samples(const Processor& cpu, const Task& task) const;
    bool describes(const Task& task) const;
    bool is_for_perf_to_decode() const { return plan_.has_trace() && !plan_.paths.front().is_riscv(); }
    void warn_of_empty_view();
    void warn_of_slow_counter();
    void note_replacement(const Task& task, const Mapping& mapping);
    void warn_of_overlap(const Task& task, const CodeMap& old_code);

    LinuxMachine& machine_;
    CoresightBus& devices_;
    const PerfPlan& plan_;
    std::filesystem::path out_;
    AddressFilters filters_{plan_.filters};
    std::optional<PerfFiles> files_;
    Rings rings_;
    TraceEvent event_;
    PerfTool tool_;
    std::optional<Sampler> sampler_;
    const Task* first_ = nullptr;
    std::map<TaskId, Time> stopped_at_;
    Time shortest_absence_ = Time::never();  ///< Of any task, from a stop of its event to the next start.
    bool has_warned_of_exec_ = false;
    bool has_warned_of_mapping_ = false;
};

}  // namespace tracefab::os
