#include "software/linux/kernel/cpu_power.hpp"

#include <fmt/core.h>

#include <set>

namespace tracefab::os {
namespace {

bool is_hotplug(const PowerSwitch& change) {
    return change.target == PowerSwitch::Target::Core && change.action != PowerSwitch::Action::Reset;
}

/// Brings a CPU into the kernel.
void interrupt(Processor& cpu) {
    cpu.post([](Processor& /*here*/) {});
}

}  // namespace

CpuPower::CpuPower(LinuxMachine& machine, CoresightBus& devices, TaskScheduler& scheduler, const Job& job)
    : machine_(machine), devices_(devices), scheduler_(scheduler), job_(job) {
    machine.schedule.perform = [this](const PowerSwitch& change) { perform(change); };
}

void CpuPower::note_boot() {
    has_booted_ = true;
    for (Processor& cpu : machine_.processors) {
        if (must_go_offline(cpu)) {
            interrupt(cpu);
        } else if (machine_.os.idle_power_down != Time::never()) {
            cpu.nudge();
        }
    }
}

void CpuPower::perform(const PowerSwitch& change) {
    if (is_hotplug(change)) {
        const CpuId cpu = *machine_.firmware.components[change.index].cpu;
        scheduler_.set_online(cpu, change.action == PowerSwitch::Action::On);
        interrupt(machine_.processor(cpu));
        return;
    }
    machine_.power.perform(change);
    // Counters of cycles must work out anew when they overflow.
    for (const ComponentDescription* cpu : machine_.firmware.with_role(Role::Cpu)) {
        if (change.action == PowerSwitch::Action::SetFrequency && cpu->clock == change.index) {
            scheduler_.core(*cpu->cpu).interrupt();
        }
    }
}

void CpuPower::await_work(Processor& cpu) const {
    while (!has_work(cpu)) {
        cpu.await_nudge();
    }
}

void CpuPower::rest(Processor& cpu) {
    if (machine_.os.idle_power_down != Time::never()) {
        while (!has_work(cpu) && !has_booted_) {
            cpu.await_nudge();
        }
        const Time due = cpu.now() + machine_.os.idle_power_down;
        while (!has_work(cpu) && cpu.now() < due) {
            cpu.await_nudge(due - cpu.now());
        }
        if (!has_work(cpu) && devices_.enter_idle(cpu)) {
            machine_.power.set_core(cpu.id(), false);
            await_work(cpu);
            machine_.power.set_core(cpu.id(), true);
            devices_.exit_idle(cpu);
        }
    }
    await_work(cpu);
}

void CpuPower::stay_offline(Processor& cpu) {
    machine_.offline_cpus.insert(cpu.id());
    devices_.cpu_goes_down(cpu);
    // The job may end while this waits.
    for (Session* session : std::vector(job_.sessions())) {
        session->cpu_goes_down(cpu);
    }
    machine_.log.write_line(cpu.now(), fmt::format("psci: CPU{} killed", raw(cpu.id())));
    machine_.power.set_core(cpu.id(), false);
    // A call from another CPU finds it dead, and does nothing.
    for (cpu.run_posted(); must_go_offline(cpu); cpu.run_posted()) {
        await_work(cpu);
    }
    machine_.power.set_core(cpu.id(), true);
    machine_.offline_cpus.erase(cpu.id());
    machine_.log.write_line(cpu.now(), fmt::format("CPU{}: Booted secondary processor", raw(cpu.id())));
    for (Session* session : std::vector(job_.sessions())) {
        session->cpu_comes_up(cpu);
    }
}

void check_hotplug(const PlatformDescription& platform) {
    std::set<std::size_t> offline;
    for (const auto& [time, change] : platform.schedule) {
        if (is_hotplug(change) && change.action == PowerSwitch::Action::On) {
            offline.erase(change.index);
        } else if (is_hotplug(change) && offline.insert(change.index).second &&
                   offline.size() == platform.with_role(Role::Cpu).size()) {
            throw change.place.error("Linux cannot take its last CPU offline");
        }
    }
}

}  // namespace tracefab::os
