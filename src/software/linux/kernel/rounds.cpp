// How a workload starts over until its time is up, and how far a run has got.
#include <algorithm>
#include <utility>

#include "software/linux/kernel/kernel.hpp"

namespace tracefab::os {

bool Kernel::has_rounds() const {
    // A round without an instruction might take no time.
    return jobs_.duration && workload_->tasks().front().instructions != 0;
}

void Kernel::pass_between_rounds(Processor& cpu, Task& first) {
    if (std::exchange(first.is_exiting, false)) {
        first.request.reset();
        first.traps = Milestone::exit;
        release_waiters(first, first.traps);
        first.blockers = live_tasks_ > 1 ? 1 : 0;
    }
    if (first.is_between_rounds() && first.blockers == 0) {
        start_over(cpu, first);
    }
}

void Kernel::start_over(Processor& cpu, Task& first) {
    has_started_over_ = true;
    for (std::size_t number = 1; number < workload_->tasks().size(); ++number) {
        tasks_[number] = unborn_task(number);
    }
    first.replay = std::make_unique<Replay>(workload_, first.number, 0);
    first.retired = first.traps = 0;
    first.affinity = cpus_in(machine_.os.cpu_mask);
    const RecordedTask& recorded = workload_->tasks().front();
    if (std::exchange(first.has_execed, false)) {
        first.request = {.mappings = recorded.initial_mappings, .exec = recorded.name};
        continue_request(first);
        return;
    }
    for (const Mapping& mapping : recorded.initial_mappings) {
        map(cpu, first, mapping);
    }
}

double Kernel::share_done() const {
    const auto ratio = [](std::uint64_t part, std::uint64_t whole) {
        return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(whole, 1));
    };
    if (has_rounds()) {
        const Time in_this_job = live_tasks_ != 0 ? now() - job_began_ : Time{};
        return ratio((pace_.time + in_this_job).count(), jobs_.duration->count()) / static_cast<double>(jobs_.count);
    }
    std::uint64_t recorded = 0;
    for (const RecordedTask& task : workload_->tasks()) {
        recorded += task.instructions;
    }
    std::uint64_t retired = pace_.instructions;
    for (const Processor& cpu : machine_.processors) {
        const Core& core = cores_[raw(cpu.id())];
        retired += core.in_user ? cpu.cpu().retired() - core.retired_before : 0;
    }
    return ratio(retired, recorded) / static_cast<double>(jobs_.count);
}

}  // namespace tracefab::os
