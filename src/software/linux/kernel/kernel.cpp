#include "software/linux/kernel/kernel.hpp"

#include <utility>

#include "software/linux/kernel/cpu_loop.hpp"

namespace tracefab::os {

Kernel::Kernel(const sc_core::sc_module_name& name, LinuxMachine& machine, const Platform& platform,
               CoresightBus& devices, std::shared_ptr<RecordingReader> workload, JobPlan jobs, Time limit)
    : sc_module(name),
      machine_(machine),
      devices_(devices),
      limit_(limit),
      tasks_(std::move(workload)),
      executor_(machine, platform, *tasks_.recorded().front().isa),
      scheduler_(machine),
      job_(machine, executor_, scheduler_, tasks_, std::move(jobs)) {
    machine.hangs.on_lasting_hang = [this] {
        job_.cut();
        executor_.abandon_routines();
    };
}

void Kernel::start_of_simulation() {
    for (Processor& processor : machine_.processors) {
        processor.queue_at(turnstile_);
        processor.post([this](Processor& cpu) { boot(cpu); });
    }
    set_limit(limit_);
}

void Kernel::boot(Processor& cpu) {
    cpu.on_post = [&core = scheduler_.core(cpu.id())] { core.interrupt(); };
    if (cpu.id() == machine_.os.cpu) {
        cpu.take_turn();
        devices_.probe(cpu);
        job_.begin(cpu);
    }
    CpuLoop(machine_, cpu, executor_, scheduler_, tasks_, job_).run();
}

void Kernel::set_limit(Time time) {
    machine_.timers.at(time, [this] { job_.cut(); });
    // The work of the kernel and the tool may outlast the tasks, but not for ever.
    machine_.timers.at(time + machine_.os.hang_patience, [this] { executor_.abandon_routines(); });
}

}  // namespace tracefab::os
