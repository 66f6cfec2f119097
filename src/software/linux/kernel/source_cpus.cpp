#include "software/linux/kernel/source_cpus.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracefab::os {

SourceCpus::SourceCpus(const LinuxMachine& machine, std::span<const RecordedTask> tasks)
    : tasks_(tasks), starters_(std::ranges::count_if(tasks, &RecordedTask::is_first_on_its_cpu)) {
    for (const RecordedTask& task : tasks) {
        if (task.source) {
            places_.emplace(task.source->cpu, task.source->cpu);
        }
    }
    const std::size_t count = machine.processors.size();
    if (places_.size() > count) {
        throw InputError("the workload", fmt::format("it ran on {} CPUs, but {} has only {}", places_.size(),
                                                     machine.firmware.name, count));
    }
    if (places_.size() == 1) {
        places_.begin()->second = machine.os.cpu;
    } else if (!places_.empty() && raw(places_.rbegin()->first) >= count) {
        std::uint32_t next = 0;
        for (auto& [source, place] : places_) {
            place = CpuId{next++};
        }
    }
}

void SourceCpus::pin(Task& task) const {
    if (const RecordedTask& recorded = tasks_[task.number]; recorded.source) {
        task.cpu = places_.at(recorded.source->cpu);
        task.affinity = {task.cpu};
        task.start = starters_ > 1 && recorded.is_first_on_its_cpu() ? Task::Start::OnItsWay : Task::Start::Free;
    }
}

bool SourceCpus::wait_for_start(Processor& cpu, const Core& core, Task& task) {
    constexpr Time step = microseconds(1);
    constexpr Time patience = milliseconds(100);  // One of them may be offline, or be kept from its CPU.
    if (task.start == Task::Start::OnItsWay) {
        task.start = Task::Start::Waiting;
        start_ = arrived_ % starters_ == 0 ? cpu.now() + patience : start_;
        start_ = ++arrived_ % starters_ == 0 ? std::min(start_, cpu.now() + step * 2) : start_;
    }
    const Time lead = cpu.cpu().clock().length_of(tasks_[task.number].source->lead);
    while (cpu.now() < start_ + lead && !task.is_killed) {
        if (core.must_leave(task)) {
            return false;
        }
        cpu.delay(std::min(step, start_ + lead - cpu.now()));
        cpu.run_posted();
    }
    task.start = Task::Start::Free;
    return true;
}

}  // namespace tracefab::os
