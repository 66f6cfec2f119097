#include "os/kernel.hpp"

namespace tracefab::os {
namespace {

// A plausible place for arm64 Linux's vector table, and the architecture's offsets for entries from EL0.
constexpr Address vector_table{0xFFFF'8000'0801'0800};
constexpr Cpu::Vectors vectors_from_user{.trap = vector_table + 0x400, .interrupt = vector_table + 0x480};

}  // namespace

Kernel::Kernel(const sc_core::sc_module_name& name, Machine& machine, CoresightBus& devices, Session& session,
               Replay& task, Time limit)
    : sc_module(name), machine_(machine), devices_(devices), session_(session), task_(task), limit_(limit) {
    SC_METHOD(on_limit);
    sensitive << limit_reached_;
    dont_initialize();
}

void Kernel::start_of_simulation() {
    Processor& cpu = machine_.processor(machine_.os.cpu);
    cpu.post([this](Processor& here) { run(here); });
    limit_reached_.notify(cpu.cpu().scheduler().to_kernel(limit_));
}

void Kernel::on_limit() {
    past_limit_ = true;
    machine_.processor(machine_.os.cpu).cpu().interrupt();
}

void Kernel::run(Processor& cpu) {
    cpu.cpu().set_vectors(vectors_from_user);
    devices_.probe(cpu);
    session_.begin(cpu);
    for (const Mapping& mapping : task_.initial_mappings()) {
        session_.task_mapped(cpu, mapping);
    }
    for (bool alive = true; alive;) {
        session_.task_scheduled_in(cpu);
        const std::optional<Time> sleep = run_until_blocked(cpu);
        const Time wake_time = cpu.now() + sleep.value_or(Time{});
        session_.task_scheduled_out(cpu);
        if (sleep && !past_limit_ && wake_time > cpu.now()) {
            cpu.delay(wake_time - cpu.now(), limit_reached_);
        }
        killed_ = killed_ || (sleep && cpu.now() >= limit_);
        alive = sleep && !killed_;
    }
    session_.end(cpu);
    finished_ = true;
    limit_reached_.cancel();
    sc_core::sc_pause();
}

std::optional<Time> Kernel::run_until_blocked(Processor& cpu) {
    while (true) {
        const Cpu::Stop stop = cpu.cpu().run(task_, {Privilege::User, task_.task_id()});
        cpu.delay(machine_.os.trap_time);
        killed_ = stop == Cpu::Stop::Interrupt;
        if (stop != Cpu::Stop::Trap || task_.request().exits) {
            return std::nullopt;
        }
        for (const Mapping& mapping : task_.request().mappings) {
            session_.task_mapped(cpu, mapping);
        }
        if (task_.request().sleep != Time{}) {
            return task_.request().sleep;
        }
    }
}

}  // namespace tracefab::os
