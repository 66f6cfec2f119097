// What the bus does about power: runtime PM, idle states and hotplug.
#include "machine/interrupts_off.hpp"
#include "software/linux/coresight/arm/catu_driver.hpp"
#include "software/linux/coresight/bus.hpp"

namespace tracefab::os {

void CoresightBus::each_device(std::span<const Path> paths, PowerCall call) const {
    for (const Path& path : paths) {
        with_helper(*path.source, call);
        for (const PathLink& link : path.links) {
            with_helper(*link.device, call);
        }
        with_helper(*path.sink, call);
    }
}

void CoresightBus::with_helper(const ComponentDescription& device, PowerCall call) const {
    (power_.*call)(device);
    if (const ComponentDescription* catu = device.type->is_etr() ? catu_of(firmware_, device) : nullptr) {
        (power_.*call)(*catu);
    }
}

SourceDriver* CoresightBus::source_on(const Processor& cpu) const {
    const ComponentDescription* tracer = firmware_.source_of(cpu.id());
    return tracer != nullptr ? &dynamic_cast<SourceDriver&>(driver_of(*tracer)) : nullptr;
}

const Path* CoresightBus::path_to_save(const Processor& cpu) const {
    const Path* path = running_paths_[raw(cpu.id())];
    return path != nullptr && source(*path).is_saved_in_idle() ? path : nullptr;
}

bool CoresightBus::enter_idle(Processor& cpu) {
    if (SourceDriver* tracer = source_on(cpu)) {
        tracer->save_core(cpu);
    }
    const Path* path = path_to_save(cpu);
    if (path == nullptr) {
        return true;
    }
    const InterruptsOff off(cpu, records_, "idle entry");
    if (!source(*path).save_for_idle(cpu)) {
        return false;
    }
    if (closes_paths_in_idle_) {
        disable_links(cpu, path->links);
        sink(*path).save_for_idle(cpu);
    }
    return true;
}

void CoresightBus::exit_idle(Processor& cpu) {
    if (SourceDriver* tracer = source_on(cpu)) {
        tracer->restore_core(cpu);
    }
    const Path* path = path_to_save(cpu);
    if (path == nullptr) {
        return;
    }
    const InterruptsOff off(cpu, records_, "idle exit");
    if (closes_paths_in_idle_) {
        sink(*path).restore_after_idle(cpu);
        if (const std::size_t failed = enable_links(cpu, *path); failed != 0) {
            disable_links(cpu, std::span(path->links).subspan(failed));
            broken_paths_.insert(path);
            running_paths_[raw(cpu.id())] = nullptr;
            records_.warn(path->links[failed - 1].device->name +
                          " could not be enabled again after an idle state, so the trace of a CPU ends there");
            return;
        }
    }
    source(*path).restore_after_idle(cpu);
}

void CoresightBus::cpu_goes_down(Processor& cpu) const {
    for (const ComponentDescription& device : firmware_.components) {
        if (device.cpu == cpu.id()) {
            driver_of(device).cpu_goes_down(cpu);
        }
    }
}

}  // namespace tracefab::os
