#include "software/linux/kernel/cpu_loop.hpp"

#include <algorithm>
#include <utility>

namespace tracefab::os {

void CpuLoop::run() {
    TaskSlices& slices = machine_.records.slices;
    while (true) {
        Task* task = scheduler_.queues().current(cpu_.id());
        if (task == nullptr) {
            idle();
        } else if (task->daemon != nullptr) {
            slices.begin(cpu_.id(), task->id, task->name, TaskSlice::Kind::Daemon, cpu_.now());
            run_daemon(*task);
        } else {
            slices.begin(cpu_.id(), task->id, task->name, TaskSlice::Kind::Workload, cpu_.now());
            run_task(*task);
        }
        slices.end(cpu_.id(), cpu_.now());
        switch_from(task);
    }
}

void CpuLoop::idle() {
    const auto has_task = [this] { return scheduler_.queues().has_waiting(cpu_.id()); };
    for (core_.handle_interrupts(); !has_task(); core_.handle_interrupts()) {
        if (cpu_.has_posted()) {
            continue;
        }
        executor_.run_kernel(cpu_, nullptr, executor_.kernel().idle_entry);
        while (!cpu_.has_posted() && !has_task()) {
            cpu_.await_nudge();
        }
        executor_.leave_idle(cpu_);
    }
}

void CpuLoop::run_task(Task& task) {
    if (!task.replay) {
        task.replay = tasks_.replay(task);
    }
    // Every visit makes some headway, however short the time slice is beside the switch.
    for (bool has_run = false;; has_run = true) {
        core_.handle_interrupts();
        calls_.resume(cpu_, task);
        if (task.blockers != 0 || task.is_exiting || (has_run && core_.must_leave(task))) {
            return;
        }
        executor_.return_to_user(cpu_, task);
        if (!has_run) {
            core_.begin_visit(task);
        }
        end_kernel_work();
        for (Session* session : job_.sessions()) {
            session->user_code_begins(cpu_, task);
        }
        const std::uint64_t retired = task.retired;
        const Cpu::Stop reason = core_.run_user_code(executor_, task, has_run);
        scheduler_.pace.note_retired(task.number, task.retired - retired);
        if (reason == Cpu::Stop::End) {
            job_.note_run_out();
        }
        KernelRequest request = reason == Cpu::Stop::Trap ? task.replay->request() : KernelRequest{};
        end_user_code(task, reason);
        executor_.enter_kernel(cpu_, task, reason);
        task.is_exiting = reason == Cpu::Stop::End;
        if (reason == Cpu::Stop::Trap) {
            calls_.begin(cpu_, task, std::move(request));
        }
    }
}

void CpuLoop::end_user_code(const Task& task, Cpu::Stop reason) {
    std::uint64_t samples = 0;
    for (Session* session : job_.sessions()) {
        samples += session->user_code_ended(cpu_, task, reason);
    }
    if (samples != 0) {
        handle_samples(samples, machine_.os.sample_time);
        machine_.records.costs.samples.time += machine_.os.trap_time;  // It passes as for any interrupt.
        return;
    }
    for (Session* session : job_.sessions()) {
        session->kernel_work_begins(cpu_, task, executor_.entry_for(reason));
    }
}

void CpuLoop::end_kernel_work() {
    std::uint64_t samples = 0;
    for (Session* session : job_.sessions()) {
        samples += session->kernel_work_ended(cpu_);
    }
    if (samples != 0) {
        handle_samples(samples, machine_.os.trap_time + machine_.os.sample_time);
    }
}

void CpuLoop::handle_samples(std::uint64_t samples, Time each) {
    machine_.records.costs.samples += {samples, each * samples};
    cpu_.delay(each * samples);
}

void CpuLoop::run_daemon(Task& task) {
    core_.begin_visit(task);
    do {
        core_.handle_interrupts();
        if (task.work_left != Time{} && !executor_.has_abandoned()) {
            const Time start = cpu_.now();
            executor_.run_tool(cpu_, task, task.work_left);
            task.work_left = task.work_left - std::min(task.work_left, cpu_.now() - start);
            continue;
        }
        const Daemon::Step step = task.daemon->step(cpu_);
        task.work_left = step.length;
        task.blockers = step.kind == Daemon::Step::Kind::Wait ? 1 : 0;
        task.is_exiting = step.kind == Daemon::Step::Kind::Exit;
    } while (!core_.must_leave(task));
    if (task.is_exiting) {
        job_.end_sessions(cpu_, task.daemon);
    }
}

void CpuLoop::switch_from(Task* previous) {
    RunQueues& queues = scheduler_.queues();
    core_.end_visit();
    queues.set_switching(cpu_.id(), true);
    Task* next = queues.take_next(cpu_.id());
    if (next != nullptr) {
        machine_.records.migrations += next->daemon == nullptr && next->retired != 0 && next->cpu != cpu_.id() ? 1 : 0;
        next->cpu = cpu_.id();
    }
    ++machine_.records.switches;
    machine_.hangs.note_activity();
    end_kernel_work();
    for (Session* session : job_.sessions()) {
        session->switching_out(cpu_, previous, next);
    }
    executor_.run_kernel(cpu_, previous, executor_.kernel().switch_out);
    executor_.run_kernel(cpu_, next, executor_.kernel().switch_in);
    queues.set_switching(cpu_.id(), false);
    // Another CPU may take up the task as soon as it is put away, and a job may end with it.
    const Task left{.id = previous != nullptr ? previous->id : TaskId{},
                    .process = previous != nullptr ? previous->process : TaskId{}};
    const bool ends = previous != nullptr && previous->is_exiting;
    if (previous != nullptr && !ends) {
        put_away(*previous);
    }
    for (Session* session : job_.sessions()) {
        session->switched_in(cpu_, previous != nullptr ? &left : nullptr, next);
    }
    if (ends) {
        job_.end_task(cpu_, *previous);
    }
}

void CpuLoop::put_away(Task& task) {
    if (std::exchange(task.is_execing, false) && !task.is_killed) {
        calls_.exec(cpu_, task);
    }
    scheduler_.put_away(task);
    if (task.state == Task::State::Blocked && task.daemon == nullptr) {
        job_.check_for_stalemate();
    }
}

}  // namespace tracefab::os
