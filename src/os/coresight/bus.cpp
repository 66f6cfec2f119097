#include "os/coresight/bus.hpp"

#include "os/coresight/etb10_driver.hpp"
#include "os/coresight/etf_driver.hpp"
#include "os/coresight/etr_driver.hpp"
#include "os/coresight/link_drivers.hpp"
#include "os/coresight/tpiu_driver.hpp"
#include "os/interrupts_off.hpp"

namespace tracefab::os {
namespace {

std::unique_ptr<Device> make_driver(Machine& machine, const ComponentDescription& component) {
    if (component.is("etm4")) {
        return std::make_unique<Etm4Driver>(machine, component);
    }
    if (component.is("funnel") && component.base) {
        return std::make_unique<FunnelDriver>(machine, component);
    }
    if (component.is("replicator") && component.base) {
        return std::make_unique<ReplicatorDriver>(machine, component);
    }
    if (component.is("etb") || component.is("etf")) {
        return std::make_unique<EtfDriver>(machine, component);
    }
    if (component.is("etb10")) {
        return std::make_unique<Etb10Driver>(machine, component);
    }
    if (component.is("etr")) {
        return std::make_unique<EtrDriver>(machine, component);
    }
    if (component.is("tpiu")) {
        return std::make_unique<TpiuDriver>(machine, component);
    }
    return std::make_unique<Device>(machine, component);
}

}  // namespace

CoresightBus::CoresightBus(Machine& machine) : firmware_(machine.firmware), records_(machine.records) {
    for (const ComponentDescription& component : firmware_.components) {
        drivers_.push_back(make_driver(machine, component));
    }
}

void CoresightBus::probe(Processor& cpu) {
    for (const auto& driver : drivers_) {
        driver->probe(cpu);
    }
}

bool CoresightBus::enable_path(Processor& cpu, const Path& path, SinkLease& lease) const {
    // Each driver holds its spinlock, with interrupts off, for as long as it programs its device.
    if (const InterruptsOff off(cpu, records_, "enable " + path.sink->name); !sink(path).enable_sink(cpu, lease)) {
        return false;
    }
    for (std::size_t remaining = path.links.size(); remaining != 0; --remaining) {
        const PathLink& link = path.links[remaining - 1];
        const InterruptsOff off(cpu, records_, "enable " + link.device->name);
        SpinLock::Guard guard(driver_of(*link.device).spin_lock(), cpu);
        if (!driver_of(*link.device).enable_link(cpu, link.input, link.output)) {
            guard.release();
            disable_from(cpu, path, remaining);
            return false;
        }
    }
    return true;
}

void CoresightBus::disable_from(Processor& cpu, const Path& path, std::size_t first_link) const {
    for (const PathLink& link : std::span(path.links).subspan(first_link)) {
        const InterruptsOff off(cpu, records_, "disable " + link.device->name);
        const SpinLock::Guard guard(driver_of(*link.device).spin_lock(), cpu);
        driver_of(*link.device).disable_link(cpu, link.input, link.output);
    }
    const InterruptsOff off(cpu, records_, "disable " + path.sink->name);
    sink(path).disable_sink(cpu);
}

Device& CoresightBus::driver_of(const ComponentDescription& component) const {
    return *drivers_.at(&component - firmware_.components.data());
}

}  // namespace tracefab::os
