#include "os/kernel.hpp"

namespace tracefab::os {
namespace {

// A plausible place for arm64 Linux's vector table, and the architecture's offsets for entries from EL0.
constexpr Address vector_table{0xFFFF'8000'0801'0800};
constexpr Cpu::Vectors vectors_from_user{.trap = vector_table + 0x400, .interrupt = vector_table + 0x480};

}  // namespace

Kernel::Kernel(const sc_core::sc_module_name& name, Machine& machine, CoresightBus& devices, Jobs jobs, Time limit)
    : sc_module(name), machine_(machine), devices_(devices), jobs_(std::move(jobs)), limit_(limit) {
    SC_METHOD(on_kill);
    sensitive << kill_;
    dont_initialize();
    machine.hangs.on_lasting_hang = [this] { kill_.notify(sc_core::SC_ZERO_TIME); };
}

void Kernel::start_of_simulation() {
    Processor& cpu = machine_.processor(machine_.os.cpu);
    cpu.post([this](Processor& here) { run(here); });
    kill_.notify(cpu.cpu().scheduler().to_kernel(limit_));
}

void Kernel::on_kill() {
    is_killing_ = true;
    machine_.processor(machine_.os.cpu).cpu().interrupt();
}

void Kernel::run(Processor& cpu) {
    cpu.cpu().set_vectors(vectors_from_user);
    devices_.probe(cpu);
    for (std::optional<Job> next; !killed_ && (next = jobs_(job_starts_.size()));) {
        job_ = std::move(*next);
        job_starts_.push_back(cpu.cpu().retired());
        run_job(cpu);
    }
    kill_.cancel();
    sc_core::sc_pause();
}

void Kernel::run_job(Processor& cpu) {
    Session& session = *job_.session;
    session.begin(cpu);
    for (const Mapping& mapping : job_.task->initial_mappings()) {
        session.task_mapped(cpu, mapping);
    }
    for (bool alive = true; alive;) {
        machine_.hangs.note_activity();
        session.task_scheduled_in(cpu);
        const std::optional<Time> sleep = run_until_blocked(cpu);
        const Time wake_time = cpu.now() + sleep.value_or(Time{});
        session.task_scheduled_out(cpu);
        if (sleep && !is_killing_ && wake_time > cpu.now()) {
            cpu.delay(wake_time - cpu.now(), kill_);
        }
        killed_ = killed_ || (sleep && (cpu.now() < wake_time || cpu.now() >= limit_ || is_killing_));
        alive = sleep && !killed_;
    }
    session.end(cpu);
}

std::optional<Time> Kernel::run_until_blocked(Processor& cpu) {
    Replay& task = *job_.task;
    while (true) {
        const Cpu::Stop stop = cpu.cpu().run(task, {Privilege::User, task.task_id()});
        cpu.delay(machine_.os.trap_time);
        killed_ = stop == Cpu::Stop::Interrupt;
        if (stop != Cpu::Stop::Trap || task.request().exits) {
            return std::nullopt;
        }
        for (const Mapping& mapping : task.request().mappings) {
            job_.session->task_mapped(cpu, mapping);
        }
        if (task.request().sleep != Time{}) {
            return task.request().sleep;
        }
    }
}

}  // namespace tracefab::os
