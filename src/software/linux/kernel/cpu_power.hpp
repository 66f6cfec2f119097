#pragma once

#include "software/linux/coresight/bus.hpp"
#include "software/linux/kernel/job.hpp"

namespace tracefab::os {

/// What the kernel does about the power of its CPUs: idle states, hotplug, and changes of frequency.
class CpuPower {
public:
    CpuPower(LinuxMachine& machine, CoresightBus& devices, TaskScheduler& scheduler, const Job& job);

    /// No core is switched off before the drivers have probed.
    void note_boot();

    /// Waits until the CPU has something to do, in the deepest state that it reaches by then.
    void rest(Processor& cpu);
    bool must_go_offline(const Processor& cpu) const { return has_booted_ && !scheduler_.queues().is_online(cpu.id()); }
    /// Returns when the CPU is online again.
    void stay_offline(Processor& cpu);

private:
    void perform(const PowerSwitch& change);
    bool has_work(const Processor& cpu) const { return cpu.has_posted() || scheduler_.queues().has_waiting(cpu.id()); }
    void await_work(Processor& cpu) const;

    LinuxMachine& machine_;
    CoresightBus& devices_;
    TaskScheduler& scheduler_;
    const Job& job_;
    bool has_booted_ = false;
};

/// Throws InputError if the platform's schedule takes the last CPU offline.
void check_hotplug(const PlatformDescription& platform);

}  // namespace tracefab::os
