#include "software/linux/coresight/bus.hpp"

#include "host/lists.hpp"
#include "machine/interrupts_off.hpp"

namespace tracefab::os {

CoresightBus::CoresightBus(LinuxMachine& machine)
    : firmware_(machine.firmware),
      power_(machine.power),
      closes_paths_in_idle_(machine.driver.version >= DriverParams::Version::Linux73),
      records_(machine.records),
      running_paths_(machine.processors.size()) {
    for (const ComponentDescription& component : firmware_.components) {
        // A static link has nothing to program, and what is not on a path is never enabled.
        const bool is_driven = component.has_registers() && component.type->is_on_trace_path();
        drivers_.push_back((is_driven ? component.type->driver : driver<Device>).make(machine, component));
    }
}

void CoresightBus::probe(Processor& cpu) {
    for (const ComponentDescription& device : firmware_.components) {
        with_helper(device, &PowerControl::acquire);
        driver_of(device).probe(cpu);
        with_helper(device, &PowerControl::release);
    }
}

TraceSource CoresightBus::describe(const Path& path, const TraceOptions& options) const {
    TraceSource described = source(path).describe(options, path.trace_id);
    described.cpu = *path.source->cpu;
    described.is_bare = path.sink->type->is_core_sink();
    described.name = path.source->name;
    return described;
}

std::vector<TraceSource> CoresightBus::describe(std::span<const Path> paths, const TraceOptions& options) const {
    return list_of(paths, [&](const Path& path) { return describe(path, options); });
}

SnapshotWriter::Input CoresightBus::form_of(const Path& path) const {
    if (path.sink->type->store == Store::Pins) {
        return SnapshotWriter::Input::TracePort;
    }
    return sink(path).writes_frames() ? SnapshotWriter::Input::Memory : SnapshotWriter::Input::Bare;
}

bool CoresightBus::enable_path(Processor& cpu, const Path& path, SinkLease& lease) const {
    // Each driver holds its spinlock, with interrupts off, for as long as it programs its device.
    if (const InterruptsOff off(cpu, records_, "enable " + path.sink->name); !sink(path).enable_sink(cpu, lease)) {
        return false;
    }
    const std::size_t failed = enable_links(cpu, path);
    if (failed != 0) {
        disable_from(cpu, path, failed);
    }
    return failed == 0;
}

std::size_t CoresightBus::enable_links(Processor& cpu, const Path& path) const {
    std::size_t remaining = path.links.size();
    for (; remaining != 0; --remaining) {
        const PathLink& link = path.links[remaining - 1];
        const InterruptsOff off(cpu, records_, "enable " + link.device->name);
        const SpinLock::Guard guard(driver_of(*link.device).spin_lock(), cpu);
        if (!driver_of(*link.device).enable_link(cpu, link.input, link.output)) {
            break;
        }
    }
    return remaining;
}

void CoresightBus::disable_links(Processor& cpu, std::span<const PathLink> links) const {
    for (const PathLink& link : links) {
        const InterruptsOff off(cpu, records_, "disable " + link.device->name);
        const SpinLock::Guard guard(driver_of(*link.device).spin_lock(), cpu);
        driver_of(*link.device).disable_link(cpu, link.input, link.output);
    }
}

void CoresightBus::disable_from(Processor& cpu, const Path& path, std::size_t first_link) const {
    disable_links(cpu, std::span(path.links).subspan(first_link));
    const InterruptsOff off(cpu, records_, "disable " + path.sink->name);
    sink(path).disable_sink(cpu);
}

bool CoresightBus::enable_source(Processor& cpu, const Path& path, const TraceOptions& options) {
    const bool enabled = source(path).enable(cpu, options, path.trace_id);
    running_paths_[raw(cpu.id())] = enabled ? &path : running_paths_[raw(cpu.id())];
    return enabled;
}

void CoresightBus::disable_source(Processor& cpu, const Path& path) {
    source(path).disable(cpu);
    running_paths_[raw(cpu.id())] = nullptr;
}

Device& CoresightBus::driver_of(const ComponentDescription& component) const {
    return *drivers_.at(firmware_.index_of(component));
}

}  // namespace tracefab::os
