#include "software/linux/kernel/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::os {
namespace {

std::string title_of(const Task& task) {
    return fmt::format("task {} ({})", raw(task.id), task.name);
}

}  // namespace

Kernel::Kernel(const sc_core::sc_module_name& name, LinuxMachine& machine, const Platform& platform,
               CoresightBus& devices, std::shared_ptr<RecordingReader> workload, Jobs jobs, Time limit)
    : sc_module(name),
      machine_(machine),
      devices_(devices),
      workload_(std::move(workload)),
      jobs_(std::move(jobs)),
      limit_(limit),
      executor_(machine, platform, *workload_->tasks().front().isa),
      queues_(machine.processors.size()),
      cores_(machine.processors.size()) {
    machine.hangs.on_lasting_hang = [this] {
        kill_all();
        abandon_work();
    };
}

void Kernel::start_of_simulation() {
    for (Processor& processor : machine_.processors) {
        processor.queue_at(turnstile_);
        processor.post([this](Processor& cpu) {
            cpu.on_post = [this, id = cpu.id()] { interrupt(id); };
            if (cpu.id() == machine_.os.cpu) {
                cpu.take_turn();
                devices_.probe(cpu);
                begin_job(cpu);
            }
            schedule(cpu);
        });
    }
    set_limit(limit_);
}

void Kernel::set_limit(Time time) {
    machine_.timers.at(time, [this] { kill_all(); });
    machine_.timers.at(time + machine_.os.hang_patience, [this] { abandon_work(); });
}

void Kernel::cut_short() {
    set_limit(now());
}

void Kernel::begin_job(Processor& cpu) {
    has_finished_ = has_killed_ || jobs_begun_ == jobs_.count;
    sessions_ = has_finished_ ? std::vector<Session*>{} : jobs_.make_sessions();
    executor_.log_for(sessions_);
    if (has_finished_) {
        sc_core::sc_pause();
        return;
    }
    ++jobs_begun_;
    tasks_.clear();
    timed_blocks_ = 0;
    has_started_over_ = is_time_up_ = false;
    is_killing_ = cut_time_.has_value();
    next_free_id_ = {};
    for (const RecordedTask& recorded : workload_->tasks()) {
        tasks_.push_back(unborn_task(tasks_.size()));
        next_free_id_ = std::max(next_free_id_, TaskId{raw(recorded.id) + 1});
    }
    for (Session* session : sessions_) {
        session->begin(cpu, tasks_.front(), executor_.kernel().image);
    }
    start_first_task(cpu, tasks_.front());
    for (Session* session : sessions_) {
        if (Daemon* daemon = session->daemon()) {
            start_daemon(cpu, *daemon);
        }
    }
    first_spare_id_ = next_free_id_;
}

Task Kernel::unborn_task(std::size_t number) const {
    const RecordedTask& recorded = workload_->tasks()[number];
    const TaskId process = recorded.thread_of != TaskId{} ? recorded.thread_of : recorded.id;
    return {.id = recorded.id, .process = process, .name = recorded.name, .number = number};
}

void Kernel::start_first_task(Processor& cpu, Task& first) {
    first.code = std::make_shared<CodeMap>(workload_->tasks().front().initial_mappings);
    first.affinity = cpus_in(machine_.os.cpu_mask);
    first.cpu = machine_.os.cpu;
    first.is_killed = is_killing_;
    ++live_tasks_;
    ++machine_.records.tasks;
    job_began_ = cpu.now();
    if (has_rounds()) {
        set_job_timer(job_began_ + *jobs_.duration, [this] {
            is_time_up_ = !is_killing_;
            kill_tasks();
        });
    }
    announce_program(cpu, first, nullptr);
    make_runnable(first, raw(first.cpu));
}

void Kernel::start_daemon(Processor& cpu, Daemon& daemon) {
    const TaskId id = std::exchange(next_free_id_, TaskId{raw(next_free_id_) + 1});
    Task& task =
        tasks_.emplace_back(Task{.id = id,
                                 .process = id,
                                 .name = "perf",
                                 .code = std::make_shared<CodeMap>(1, executor_.tool().image),
                                 .daemon = &daemon,
                                 // Far from where the workload starts to spread.
                                 .cpu = static_cast<CpuId>((raw(machine_.os.cpu) + cores_.size() - 1) % cores_.size()),
                                 .affinity = cpus_in(daemon.cpu_mask())});
    daemon.wake = [this, &task] {
        if (task.blockers != 0) {
            unblock(task);
        }
    };
    ++live_daemons_;
    announce_program(cpu, task, nullptr);
    make_runnable(task, raw(task.cpu));
}

void Kernel::end_task(Processor& cpu, Task& task) {
    task.state = Task::State::Ended;
    task.replay.reset();
    task.request.reset();
    if (task.daemon != nullptr) {
        --live_daemons_;
    } else {
        for (Session* session : sessions_) {
            session->task_ended(cpu, task);
        }
        pace_.note_rest(task.number, task.name, cpu.now());
        release_waiters(task, Milestone::exit);
        has_killed_ = has_killed_ || (has_rounds() ? task.is_first() && !is_time_up_ : task.is_killed);
        if (--live_tasks_ == 0) {
            end_workload(cpu);
        } else {
            if (live_tasks_ == 1 && tasks_.front().is_between_rounds()) {
                unblock(tasks_.front());
            }
            check_for_stalemate();
        }
    }
    if (live_tasks_ == 0 && live_daemons_ == 0) {
        begin_job(cpu);
    }
}

void Kernel::end_workload(Processor& cpu) {
    pace_.time += cpu.now() - job_began_;
    for (Session* session : sessions_) {
        if (session->daemon() == nullptr) {
            session->end(cpu);
        }
    }
    for (Session* session : sessions_) {
        if (Daemon* daemon = session->daemon()) {
            daemon->finish();
        }
    }
}

void Kernel::kill_all() {
    cut_time_ = cut_time_.value_or(now());
    kill_tasks();
}

void Kernel::abandon_work() {
    is_overdue_ = true;
    executor_.abandon_routines();
}

void Kernel::kill_tasks() {
    is_killing_ = true;
    for (Task& task : tasks_) {
        if (task.daemon != nullptr || task.state == Task::State::Unborn || task.state == Task::State::Ended ||
            std::exchange(task.is_killed, true)) {
            continue;
        }
        if (task.blockers != 0) {
            task.blockers = 1;
            unblock(task);
        } else if (task.state == Task::State::OnCpu) {
            interrupt(task.cpu);
        }
    }
}

void Kernel::check_for_stalemate() {
    if (blocked_tasks_ != live_tasks_ || timed_blocks_ != 0 || is_killing_) {
        return;
    }
    Diagnosis& diagnosis = stalemate_.emplace(Diagnosis{.time = now(), .is_of_workload = true});
    for (const Task& task : tasks_) {
        if (task.daemon != nullptr || task.state != Task::State::Blocked || task.is_between_rounds()) {
            continue;
        }
        Diagnosis::Blockage blockage{.component = title_of(task), .since = task.blocked_since, .is_root = true};
        std::string awaited;
        for (const Milestone& milestone : task.request->awaits) {
            const Task* other = milestone.task != TaskId{} ? &task_with(milestone.task) : nullptr;
            if (other == nullptr) {
                awaited += ", and for a child that will never come";
            } else if (other->state != Task::State::Ended && other->traps < milestone.traps) {
                blockage.waits_for.push_back(title_of(*other));
                awaited +=
                    ", and for " + title_of(*other) + (milestone.traps == Milestone::exit ? " to end" : " to wake it");
            }
        }
        blockage.text = blockage.component + " waits" + awaited.substr(std::string_view(", and").size());
        diagnosis.since = std::max(diagnosis.since, blockage.since);
        diagnosis.blockages.push_back(std::move(blockage));
    }
    kill_all();
}

void Kernel::set_job_timer(Time time, std::function<void()> action) {
    machine_.timers.at(time, [this, job = jobs_begun_, action = std::move(action)] {
        if (job == jobs_begun_) {
            action();
        }
    });
}

TaskId Kernel::take_free_id() {
    const TaskId id = raw(next_free_id_) <= recording::highest_task_id ? next_free_id_ : first_spare_id_;
    next_free_id_ = TaskId{raw(id) + 1};
    return id;
}

std::vector<CpuId> Kernel::cpus_in(std::uint64_t mask) const {
    std::vector<CpuId> list;
    for (std::uint32_t cpu = 0; cpu < std::min<std::size_t>(cores_.size(), 64); ++cpu) {
        if ((mask >> cpu & 1U) != 0) {
            list.push_back(CpuId{cpu});
        }
    }
    return list;
}

}  // namespace tracefab::os
