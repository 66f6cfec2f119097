#pragma once

#include <map>
#include <optional>
#include <span>

#include "software/linux/kernel/core.hpp"

namespace tracefab::os {

/// Puts the CPUs of an imported workload on those of the platform, and lets them begin as they did in its source.
class SourceCpus {
public:
    /// Throws InputError if the platform has too few.
    SourceCpus(const LinuxMachine& machine, std::span<const RecordedTask> tasks);

    /// Ties the task to its CPU, if it was imported.
    void pin(Task& task) const;
    /// Holds a task on its CPU until its first instruction is due. False if it must leave the CPU before that.
    bool wait_for_start(Processor& cpu, const Core& core, Task& task);

private:
    std::span<const RecordedTask> tasks_;
    std::map<CpuId, CpuId> places_;
    std::size_t starters_ = 0;
    std::size_t arrived_ = 0;
    Time start_;  ///< Of the latest round. Until all have arrived, it is when the others would give up.
};

}  // namespace tracefab::os
