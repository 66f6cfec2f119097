#include "software/linux/kernel/core.hpp"

#include <algorithm>
#include <utility>

namespace tracefab::os {

void Core::begin_visit(Task& task) {
    visit_.since = cpu_.now();
    time_slice();
    tick(cpu_.now());
    if (machine_.os.migrate_every != Time{} && task.daemon == nullptr) {
        // As short as the shortest time slice, and no shorter.
        set_timer(cpu_.now() + std::max(machine_.os.migrate_every, microseconds(1)),
                  [&task] { task.must_move = true; });
    }
}

void Core::time_slice() {
    if (visit_.since != Time{} && queues_.has_waiting(cpu_.id()) && !std::exchange(visit_.slice_is_timed, true)) {
        set_timer(visit_.since + machine_.os.time_slice, [this] { visit_.must_switch = true; });
    } else if (visit_.must_switch) {
        interrupt();
    }
}

void Core::tick(Time after) {
    // A tick shorter than its own handler would leave the task no time.
    const Time period = std::max(machine_.os.tick, machine_.os.trap_time * 2 + microseconds(1));
    if (machine_.os.tick != Time{}) {
        const Time next{round_down(after.count(), period.count()) + period.count()};
        set_timer(next, [this, next] { tick(next); });
    }
}

void Core::set_timer(Time time, std::function<void()> action) {
    machine_.timers.at(time, visit_.number, [this, action = std::move(action)] {
        action();
        interrupt();
    });
}

bool Core::must_leave(const Task& task) const {
    return task.blockers != 0 || task.is_exiting || task.must_move || !RunQueues::may_run(task, cpu_.id()) ||
           !queues_.is_online(cpu_.id()) || (visit_.must_switch && queues_.has_waiting(cpu_.id()));
}

void Core::interrupt() {
    if (visit_.in_user && takes_interrupts()) {
        cpu_.cpu().interrupt();
    }
}

Cpu::Stop Core::run_user_code(Executor& executor, Task& task, bool follows_on) {
    constexpr std::uint32_t most_barren_returns = 4;
    visit_.in_user = true;
    visit_.retired_before = cpu_.cpu().retired();
    if (task.barren_returns >= most_barren_returns) {
        hold_interrupts(task);
    }
    const bool is_called_back = takes_interrupts() && (cpu_.has_posted() || task.is_killed || must_leave(task));
    if (is_called_back) {
        interrupt();
    }
    const Cycle stalled = cpu_.cpu().stall_cycles();
    const Cpu::Stop reason = executor.run_task(cpu_, task, follows_on);
    const bool stood_still = retiring() == 0 && cpu_.cpu().stall_cycles() == stalled;
    const bool is_barren = reason == Cpu::Stop::Interrupt && (is_called_back || stood_still);
    visit_.in_user = false;
    task.barren_returns = is_barren ? task.barren_returns + 1 : 0;
    task.last_headway = is_barren ? task.last_headway : cpu_.now();
    return reason;
}

void Core::hold_interrupts(const Task& task) {
    constexpr std::uint64_t thousandths = 1000;
    const Cycle one_instruction{divide_up(thousandths, cpu_.cpu().params().ipc.count())};
    const Time least = cpu_.cpu().clock().length_of(one_instruction + one_cycle);
    const Time taken = std::min(cpu_.now() - task.last_headway, machine_.os.time_slice);
    visit_.starved = &task;
    set_timer(cpu_.now() + std::max(taken, least), [this] { visit_.starved = nullptr; });
}

}  // namespace tracefab::os
