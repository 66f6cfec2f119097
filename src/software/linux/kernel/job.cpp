#include "software/linux/kernel/job.hpp"

#include <algorithm>

#include "host/lists.hpp"

namespace tracefab::os {

void Job::begin(Processor& cpu) {
    result_.has_finished = result_.has_killed || number_ == plan_.count;
    executor_.sessions = result_.has_finished ? std::vector<Session*>{} : plan_.make_sessions();
    if (result_.has_finished) {
        sc_core::sc_pause();
        return;
    }
    ++number_;
    tasks_.reset();
    timed_blocks_ = 0;
    is_time_up_ = false;
    is_killing_ = result_.cut_time.has_value();
    for (Session* session : sessions()) {
        session->begin(cpu, tasks_.first(), executor_.kernel().image);
    }
    start_first_task(cpu, tasks_.first());
    for (Session* session : sessions()) {
        if (Daemon* daemon = session->daemon()) {
            start_daemon(cpu, *daemon);
        }
    }
}

void Job::add_task(Task& task) {
    task.is_killed = is_killing_;
    ++live_tasks_;
    ++machine_.records.tasks;
}

void Job::start_first_task(Processor& cpu, Task& first) {
    first.code = std::make_shared<CodeMap>(tasks_.recorded().front().initial_mappings);
    first.affinity = scheduler_.cpus_in(machine_.os.cpu_mask);
    first.cpu = machine_.os.cpu;
    source_cpus_.pin(first);
    add_task(first);
    began_ = cpu.now();
    if (has_rounds()) {
        machine_.timers.at(began_ + *plan_.duration, number_, [this] {
            is_time_up_ = !is_killing_;
            kill_tasks();
        });
    }
    announce_program(cpu, first, nullptr);
    scheduler_.make_runnable(first, raw(first.cpu));
}

void Job::start_daemon(Processor& cpu, Daemon& daemon) {
    const std::size_t cpus = machine_.processors.size();
    Task& task = tasks_.add_daemon({.name = "perf",
                                    .code = std::make_shared<CodeMap>(1, executor_.tool().image),
                                    .daemon = &daemon,
                                    // Far from where the workload starts to spread.
                                    .cpu = static_cast<CpuId>((raw(machine_.os.cpu) + cpus - 1) % cpus),
                                    .affinity = scheduler_.cpus_in(daemon.cpu_mask())});
    daemon.wake = [this, &task] { scheduler_.unblock(task); };
    ++live_daemons_;
    announce_program(cpu, task, nullptr);
    scheduler_.make_runnable(task, raw(task.cpu));
}

void Job::announce_program(Processor& cpu, const Task& task, const CodeMap* old_code) const {
    for (Session* session : sessions()) {
        session->task_execed(cpu, task, old_code);
        for (const Mapping& mapping : *task.code) {
            session->task_mapped(cpu, task, mapping);
        }
    }
}

void Job::end_task(Processor& cpu, Task& task) {
    task.state = Task::State::Ended;
    task.replay.reset();
    task.request.reset();
    if (task.daemon != nullptr) {
        --live_daemons_;
    } else {
        for (Session* session : sessions()) {
            session->task_ended(cpu, task);
        }
        scheduler_.pace.note_rest(task.number, task.name, cpu.now());
        scheduler_.release_waiters(task, Milestone::exit);
        result_.has_killed |= has_rounds() ? task.is_first() && !is_time_up_ : task.is_killed;
        if (--live_tasks_ == 0) {
            end_workload(cpu);
        } else {
            if (live_tasks_ == 1 && tasks_.first().is_between_rounds()) {
                scheduler_.unblock(tasks_.first());
            }
            check_for_stalemate();
        }
    }
    if (live_tasks_ == 0 && live_daemons_ == 0) {
        begin(cpu);
    }
}

void Job::end_workload(Processor& cpu) {
    scheduler_.pace.time += cpu.now() - began_;
    end_sessions(cpu, nullptr);
    for (Session* session : sessions()) {
        if (Daemon* daemon = session->daemon()) {
            daemon->finish();
        }
    }
}

void Job::end_sessions(Processor& cpu, const Daemon* daemon) const {
    for (Session* session : sessions()) {
        if (session->daemon() == daemon) {
            session->end(cpu);
        }
    }
}

void Job::cut() {
    result_.cut_time = result_.cut_time.value_or(machine_.now());
    kill_tasks();
}

void Job::kill_tasks() {
    is_killing_ = true;
    for (Task& task : tasks_.all()) {
        if (task.daemon == nullptr) {
            scheduler_.kill(task);
        }
    }
}

void Job::block_until(Task& task, Time time) {
    ++task.blockers;
    ++timed_blocks_;
    machine_.timers.at(time, number_, [this, &task] {
        --timed_blocks_;
        if (!is_killing_) {
            scheduler_.unblock(task);
            check_for_stalemate();
        }
    });
}

void Job::check_for_stalemate() {
    if (scheduler_.blocked_tasks() == live_tasks_ && timed_blocks_ == 0 && !is_killing_) {
        result_.stalemate = tasks_.diagnose(machine_.now());
        cut();
    }
}

double Job::share_done() const {
    const auto share = [this](std::uint64_t part, std::uint64_t of_one_job) {
        return static_cast<double>(part) / static_cast<double>(std::max<std::uint64_t>(of_one_job, 1)) /
               static_cast<double>(plan_.count);
    };
    if (has_rounds()) {
        const Time in_this_job = live_tasks_ != 0 ? machine_.now() - began_ : Time{};
        return share((scheduler_.pace.time + in_this_job).count(), plan_.duration->count());
    }
    const auto retiring = [this](const Processor& cpu) { return scheduler_.core(cpu.id()).retiring(); };
    return share(scheduler_.pace.instructions + sum_of(machine_.processors, retiring),
                 sum_of(tasks_.recorded(), &RecordedTask::instructions));
}

}  // namespace tracefab::os
