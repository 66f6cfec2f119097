#include "software/linux/kernel/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::os {

Kernel::Kernel(const sc_core::sc_module_name& name, LinuxMachine& machine, const Platform& platform,
               CoresightBus& devices, std::shared_ptr<RecordingReader> workload, JobPlan jobs, Time limit)
    : sc_module(name),
      machine_(machine),
      devices_(devices),
      limit_(limit),
      tasks_(std::move(workload)),
      executor_(machine, platform, tasks_.recorded()),
      job_(machine, executor_, scheduler_, tasks_, std::move(jobs)) {
    machine.hangs.on_lasting_hang = [this] {
        job_.cut();
        executor_.abandon_routines();
        machine_.power.free_register_bus();
    };
}

void Kernel::start_of_simulation() {
    for (Processor& processor : machine_.processors) {
        processor.queue_at(turnstile_);
        processor.on_bus_error = [this, &processor](Address address) { take_abort(processor, address); };
        processor.post([this](Processor& cpu) { boot(cpu); });
    }
    set_limit(limit_);
}

void Kernel::boot(Processor& cpu) {
    cpu.on_post = [&core = scheduler_.core(cpu.id())] { core.interrupt(); };
    if (cpu.id() == machine_.os.cpu) {
        cpu.take_turn();
        devices_.probe(cpu);
        power_.note_boot();
        job_.begin(cpu);
    }
    schedule(cpu);
}

void Kernel::set_limit(Time time) {
    machine_.timers.at(time, [this] { job_.cut(); });
    // The work of the kernel and the tool may outlast the tasks, but not for ever.
    machine_.timers.at(time + machine_.os.hang_patience, [this] { executor_.abandon_routines(); });
}

void Kernel::take_abort(Processor& cpu, Address address) {
    if (!std::exchange(has_aborted_, true)) {
        job_.cut();
        machine_.log.write_line(
            cpu.now(), fmt::format("Internal error: external abort on CPU{} at {:#x}", raw(cpu.id()), raw(address)));
    }
}

void Kernel::schedule(Processor& cpu) {
    TaskSlices& slices = machine_.records.slices;
    while (true) {
        Task* task = scheduler_.queues().current(cpu.id());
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
    const auto has_task = [&] { return scheduler_.queues().has_waiting(cpu.id()); };
    for (cpu.run_posted(); !has_task(); cpu.run_posted()) {
        if (cpu.has_posted()) {
            continue;
        }
        if (power_.must_go_offline(cpu)) {
            power_.stay_offline(cpu);
            continue;
        }
        executor_.run_kernel(cpu, nullptr, executor_.kernel().idle_entry);
        power_.rest(cpu);
        executor_.leave_idle(cpu);
    }
}

void Kernel::run_task(Processor& cpu, Task& task) {
    Core& core = scheduler_.core(cpu.id());
    if (!task.replay) {
        task.replay = tasks_.replay(task);
    }
    // Every visit makes some headway, however short the time slice is beside the switch.
    for (bool has_run = false;; has_run = true) {
        if (core.takes_interrupts()) {
            cpu.run_posted();
        }
        calls_.resume(cpu, task);
        if (task.blockers != 0 || task.is_exiting || (has_run && core.must_leave(task))) {
            return;
        }
        executor_.return_to_user(cpu, task);
        if (!has_run) {
            core.begin_visit(task);
        }
        end_kernel_work(cpu);
        if (task.start != Task::Start::Free && !job_.source_cpus().wait_for_start(cpu, core, task)) {
            return;
        }
        for (Session* session : job_.sessions()) {
            session->user_code_begins(cpu, task);
        }
        const std::uint64_t retired = task.retired;
        const Cpu::Stop reason = core.run_user_code(executor_, task, has_run);
        scheduler_.pace.note_retired(task.number, task.retired - retired);
        if (reason == Cpu::Stop::End) {
            job_.note_run_out();
        }
        KernelRequest request = reason == Cpu::Stop::Trap ? task.replay->request() : KernelRequest{};
        end_user_code(cpu, task, reason);
        executor_.enter_kernel(cpu, task, reason);
        task.is_exiting = reason == Cpu::Stop::End;
        if (reason == Cpu::Stop::Trap) {
            calls_.begin(cpu, task, std::move(request));
        }
    }
}

void Kernel::end_user_code(Processor& cpu, const Task& task, Cpu::Stop reason) {
    std::uint64_t samples = 0;
    for (Session* session : job_.sessions()) {
        samples += session->user_code_ended(cpu, task, reason);
    }
    if (samples != 0) {
        handle_samples(cpu, samples, machine_.os.sample_time);
        machine_.records.costs.samples.time += machine_.os.trap_time;  // It passes as for any interrupt.
        return;
    }
    for (Session* session : job_.sessions()) {
        session->kernel_work_begins(cpu, task, executor_.entry_for(reason));
    }
}

void Kernel::end_kernel_work(Processor& cpu) {
    std::uint64_t samples = 0;
    for (Session* session : job_.sessions()) {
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
    Core& core = scheduler_.core(cpu.id());
    core.begin_visit(task);
    do {
        cpu.run_posted();
        if (task.work_left != Time{} && !executor_.has_abandoned()) {
            const Time start = cpu.now();
            executor_.run_tool(cpu, task, task.work_left);
            task.work_left = task.work_left - std::min(task.work_left, cpu.now() - start);
            continue;
        }
        const Daemon::Step step = task.daemon->step(cpu);
        task.work_left = step.length;
        task.blockers = step.kind == Daemon::Step::Kind::Wait ? 1 : 0;
        task.is_exiting = step.kind == Daemon::Step::Kind::Exit;
    } while (!core.must_leave(task));
    if (task.is_exiting) {
        job_.end_sessions(cpu, task.daemon);
    }
}

void Kernel::switch_from(Processor& cpu, Task* previous) {
    RunQueues& queues = scheduler_.queues();
    scheduler_.core(cpu.id()).end_visit();
    queues.set_switching(cpu.id(), true);
    Task* next = queues.take_next(cpu.id());
    if (next != nullptr) {
        machine_.records.migrations += next->daemon == nullptr && next->retired != 0 && next->cpu != cpu.id() ? 1 : 0;
        next->cpu = cpu.id();
    }
    ++machine_.records.switches;
    machine_.hangs.note_activity();
    end_kernel_work(cpu);
    for (Session* session : job_.sessions()) {
        session->switching_out(cpu, previous, next);
    }
    executor_.run_kernel(cpu, previous, executor_.kernel().switch_out);
    executor_.run_kernel(cpu, next, executor_.kernel().switch_in);
    queues.set_switching(cpu.id(), false);
    // Another CPU may take up the task as soon as it is put away, and a job may end with it.
    const Task left{.id = previous != nullptr ? previous->id : TaskId{},
                    .process = previous != nullptr ? previous->process : TaskId{}};
    const bool ends = previous != nullptr && previous->is_exiting;
    if (previous != nullptr && !ends) {
        put_away(cpu, *previous);
    }
    for (Session* session : job_.sessions()) {
        session->switched_in(cpu, previous != nullptr ? &left : nullptr, next);
    }
    if (ends) {
        job_.end_task(cpu, *previous);
    }
}

void Kernel::put_away(Processor& cpu, Task& task) {
    if (std::exchange(task.is_execing, false) && !task.is_killed) {
        calls_.exec(cpu, task);
    }
    scheduler_.put_away(task);
    if (task.state == Task::State::Blocked && task.daemon == nullptr) {
        job_.check_for_stalemate();
    }
}

}  // namespace tracefab::os
