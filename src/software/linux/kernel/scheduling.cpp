// What each CPU does: idle, run a task until it must leave, and switch.
#include <algorithm>
#include <utility>

#include "software/linux/kernel/kernel.hpp"

namespace tracefab::os {

void Kernel::schedule(Processor& cpu) {
    TaskSlices& slices = machine_.records.slices;
    while (true) {
        Task* task = queues_.current(cpu.id());
        if (task == nullptr) {
            idle(cpu);
        } else if (task->daemon != nullptr) {
            slices.begin(cpu.id(), task->id, task->name, TaskSlice::Kind::Daemon, cpu.now());
            run_daemon(cpu, *task);
        } else {
            slices.begin(cpu.id(), task->id, task->name, TaskSlice::Kind::Workload, cpu.now());
            run_task(cpu, *task);
        }
        slices.end(cpu.id(), cpu.now());
        switch_from(cpu, task);
    }
}

void Kernel::idle(Processor& cpu) {
    const auto has_work = [&] { return cpu.has_posted() || queues_.has_waiting(cpu.id()); };
    for (cpu.run_posted(); !queues_.has_waiting(cpu.id()); cpu.run_posted()) {
        if (cpu.has_posted()) {
            continue;
        }
        executor_.run_kernel(cpu, nullptr, executor_.kernel().idle_entry);
        while (!has_work()) {
            cpu.await_nudge();
        }
        executor_.leave_idle(cpu);
    }
}

bool Kernel::must_leave(const Processor& cpu, const Task& task) const {
    return task.blockers != 0 || task.is_exiting || task.must_move || !RunQueues::may_run(task, cpu.id()) ||
           (cores_[raw(cpu.id())].must_switch && queues_.has_waiting(cpu.id()));
}

void Kernel::run_task(Processor& cpu, Task& task) {
    if (!task.replay) {
        task.replay = std::make_unique<Replay>(workload_, task.number, 0);
    }
    // Every visit makes some headway, however short the time slice is beside the switch.
    for (bool has_run = false;; has_run = true) {
        if (takes_interrupts(cpu.id())) {
            cpu.run_posted();
        }
        continue_request(task);
        if (task.is_first() && has_rounds() && !is_killing_) {
            pass_between_rounds(cpu, task);
        }
        if (task.blockers != 0 || task.is_exiting || (has_run && must_leave(cpu, task))) {
            return;
        }
        executor_.return_to_user(cpu, task);
        if (!has_run) {
            set_timers(cpu, task);
        }
        end_kernel_work(cpu);
        for (Session* session : sessions_) {
            session->user_code_begins(cpu, task);
        }
        const Cpu::Stop reason = run_user_code(cpu, task, has_run);
        KernelRequest request = reason == Cpu::Stop::Trap ? task.replay->request() : KernelRequest{};
        end_user_code(cpu, task, reason);
        executor_.enter_kernel(cpu, task, reason);
        task.is_exiting = reason == Cpu::Stop::End;
        if (reason == Cpu::Stop::Trap) {
            begin_request(cpu, task, std::move(request));
        }
    }
}

Cpu::Stop Kernel::run_user_code(Processor& cpu, Task& task, bool follows_on) {
    constexpr std::uint32_t most_barren_returns = 4;
    Core& core = cores_[raw(cpu.id())];
    core.in_user = true;
    core.retired_before = cpu.cpu().retired();
    if (task.barren_returns >= most_barren_returns) {
        hold_interrupts(cpu, task);
    }
    const bool is_called_back =
        takes_interrupts(cpu.id()) && (cpu.has_posted() || task.is_killed || must_leave(cpu, task));
    if (is_called_back) {
        cpu.cpu().interrupt();
    }
    const std::uint64_t retired = task.retired;
    const Cycle stalled = cpu.cpu().stall_cycles();
    const Cpu::Stop reason = executor_.run_task(cpu, task, follows_on);
    core.in_user = false;
    pace_.note_retired(task.number, task.retired - retired);
    has_run_out_ = has_run_out_ || reason == Cpu::Stop::End;
    const bool stood_still = task.retired == retired && cpu.cpu().stall_cycles() == stalled;
    const bool is_barren = reason == Cpu::Stop::Interrupt && (is_called_back || stood_still);
    task.barren_returns = is_barren ? task.barren_returns + 1 : 0;
    task.last_headway = is_barren ? task.last_headway : cpu.now();
    return reason;
}

void Kernel::hold_interrupts(Processor& cpu, const Task& task) {
    Core& core = cores_[raw(cpu.id())];
    constexpr std::uint64_t thousandths = 1000;
    const Cycle one_instruction{divide_up(thousandths, cpu.cpu().params().ipc.count())};
    const Time least = cpu.cpu().clock().time_of(one_instruction + one_cycle);
    const Time taken = std::min(cpu.now() - task.last_headway, machine_.os.time_slice);
    core.holds_interrupts = true;
    set_timer(cpu.id(), cpu.now() + std::max(taken, least), [&core] { core.holds_interrupts = false; });
}

void Kernel::end_user_code(Processor& cpu, const Task& task, Cpu::Stop reason) {
    std::uint64_t samples = 0;
    for (Session* session : sessions_) {
        samples += session->user_code_ended(cpu, task, reason);
    }
    if (samples != 0) {
        handle_samples(cpu, samples, machine_.os.sample_time);
        machine_.records.costs.samples.time += machine_.os.trap_time;  // It passes as for any interrupt.
        return;
    }
    for (Session* session : sessions_) {
        session->kernel_work_begins(cpu, task, executor_.entry_for(reason));
    }
}

void Kernel::end_kernel_work(Processor& cpu) {
    std::uint64_t samples = 0;
    for (Session* session : sessions_) {
        samples += session->kernel_work_ended(cpu);
    }
    if (samples != 0) {
        handle_samples(cpu, samples, machine_.os.trap_time + machine_.os.sample_time);
    }
}

void Kernel::handle_samples(Processor& cpu, std::uint64_t samples, Time each) {
    machine_.records.costs.samples += {samples, each * samples};
    cpu.delay(each * samples);
}

void Kernel::run_daemon(Processor& cpu, Task& task) {
    set_timers(cpu, task);
    do {
        cpu.run_posted();
        if (task.work_left != Time{} && !is_overdue_) {
            const Time start = cpu.now();
            executor_.run_tool(cpu, task, task.work_left);
            task.work_left = task.work_left - std::min(task.work_left, cpu.now() - start);
            continue;
        }
        const Daemon::Step step = task.daemon->step(cpu);
        task.work_left = step.length;
        task.blockers = step.kind == Daemon::Step::Kind::Wait ? 1 : 0;
        task.is_exiting = step.kind == Daemon::Step::Kind::Exit;
    } while (!must_leave(cpu, task));
}

void Kernel::switch_from(Processor& cpu, Task* previous) {
    Core& core = cores_[raw(cpu.id())];
    core = {.visit = core.visit + 1};
    queues_.set_switching(cpu.id(), true);
    Task* next = queues_.take_next(cpu.id());
    if (next != nullptr) {
        machine_.records.migrations += next->daemon == nullptr && next->retired != 0 && next->cpu != cpu.id() ? 1 : 0;
        next->cpu = cpu.id();
    }
    ++machine_.records.switches;
    machine_.hangs.note_activity();
    end_kernel_work(cpu);
    for (Session* session : sessions_) {
        session->switching_out(cpu, previous, next);
    }
    executor_.run_kernel(cpu, previous, executor_.kernel().switch_out);
    executor_.run_kernel(cpu, next, executor_.kernel().switch_in);
    queues_.set_switching(cpu.id(), false);
    // Another CPU may take up the task as soon as it is put away, and a job may end with it.
    const Task left{.id = previous != nullptr ? previous->id : TaskId{},
                    .process = previous != nullptr ? previous->process : TaskId{}};
    const bool ends = previous != nullptr && previous->is_exiting;
    if (previous != nullptr && !ends) {
        put_away(cpu, *previous);
    }
    for (Session* session : sessions_) {
        session->switched_in(cpu, previous != nullptr ? &left : nullptr, next);
    }
    if (ends) {
        end_task(cpu, *previous);
    }
}

void Kernel::put_away(Processor& cpu, Task& task) {
    if (std::exchange(task.is_execing, false) && !task.is_killed) {
        exec(cpu, task);
    }
    if (task.blockers == 0) {
        make_runnable(task, raw(task.cpu) + (std::exchange(task.must_move, false) ? 1 : 0));
        return;
    }
    task.state = Task::State::Blocked;
    task.blocked_since = cpu.now();
    if (task.daemon == nullptr) {
        pace_.note_rest(task.number, task.name, cpu.now());
        ++blocked_tasks_;
        check_for_stalemate();
    }
}

void Kernel::make_runnable(Task& task, std::uint64_t from) {
    if (task.daemon == nullptr) {
        pace_.note_ready(task.number, task.id, now());
    }
    const CpuId cpu = queues_.place(task, from);
    machine_.processor(cpu).nudge();
    time_slice(cpu);
}

void Kernel::unblock(Task& task) {
    if (task.blockers != 0 && --task.blockers == 0 && task.state == Task::State::Blocked) {
        blocked_tasks_ -= task.daemon == nullptr ? 1 : 0;
        make_runnable(task, raw(task.cpu));
    }
}

void Kernel::block_until(Task& task, Time time) {
    ++task.blockers;
    ++timed_blocks_;
    set_job_timer(time, [this, &task] {
        --timed_blocks_;
        if (!is_killing_) {
            unblock(task);
            check_for_stalemate();
        }
    });
}

bool Kernel::takes_interrupts(CpuId cpu) const {
    return !cores_[raw(cpu)].holds_interrupts || is_killing_;
}

void Kernel::interrupt(CpuId cpu) {
    if (cores_[raw(cpu)].in_user && takes_interrupts(cpu)) {
        machine_.processor(cpu).cpu().interrupt();
    }
}

void Kernel::set_timer(CpuId cpu, Time time, std::function<void()> action) {
    machine_.timers.at(time, [this, cpu, visit = cores_[raw(cpu)].visit, action = std::move(action)] {
        if (cores_[raw(cpu)].visit == visit) {
            action();
            interrupt(cpu);
        }
    });
}

void Kernel::set_timers(Processor& cpu, Task& task) {
    cores_[raw(cpu.id())].since = cpu.now();
    time_slice(cpu.id());
    tick(cpu.id(), cpu.now());
    if (machine_.os.migrate_every != Time{} && task.daemon == nullptr) {
        // As short as the shortest time slice, and no shorter.
        set_timer(cpu.id(), cpu.now() + std::max(machine_.os.migrate_every, microseconds(1)),
                  [&task] { task.must_move = true; });
    }
}

void Kernel::time_slice(CpuId cpu) {
    Core& core = cores_[raw(cpu)];
    if (core.since != Time{} && queues_.has_waiting(cpu) && !std::exchange(core.slice_is_timed, true)) {
        set_timer(cpu, core.since + machine_.os.time_slice, [&core] { core.must_switch = true; });
    } else if (core.must_switch) {
        interrupt(cpu);
    }
}

void Kernel::tick(CpuId cpu, Time after) {
    // A tick shorter than its own handler would leave the task no time.
    const Time period = std::max(machine_.os.tick, machine_.os.trap_time * 2 + microseconds(1));
    if (machine_.os.tick != Time{}) {
        const Time next{round_down(after.count(), period.count()) + period.count()};
        set_timer(cpu, next, [this, cpu, next] { tick(cpu, next); });
    }
}

}  // namespace tracefab::os
