#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "machine/spin_lock.hpp"
#include "software/linux/linux_machine.hpp"
#include "tracefab/base/registers/register.hpp"

namespace tracefab::os {

/// A condition that a driver polls for.
struct Awaited {
    std::string_view name;
    Register where;
    Field bit;
    bool set = true;
    std::string_view complaint;  ///< What Linux says it timed out waiting for; empty where it says nothing.
};

/// The driver of one component. As it stands, that of a link with nothing to program.
class Device {
public:
    static constexpr Role role = Role::Link;

    Device(LinuxMachine& machine, const ComponentDescription& description)
        : machine_(machine), description_(description) {}
    virtual ~Device() = default;

    const std::string& name() const { return description_.name; }

    SpinLock& spin_lock() { return spin_lock_; }

    virtual void probe(Processor& /*cpu*/) {}
    /// Each path through the device enables it once. False if it is in use in some other way.
    virtual bool enable_link(Processor& /*cpu*/, unsigned /*input*/, unsigned /*output*/) { return true; }
    virtual void disable_link(Processor& /*cpu*/, unsigned /*input*/, unsigned /*output*/) {}

    /// These are for a core's own units, and run on its CPU. A save that fails forbids the idle state.
    virtual bool save_for_idle(Processor& /*cpu*/) { return true; }
    virtual void restore_after_idle(Processor& /*cpu*/) {}
    virtual void cpu_goes_down(Processor& /*cpu*/) {}

protected:
    LinuxMachine& machine() const { return machine_; }
    const ComponentDescription& description() const { return description_; }

    std::uint32_t read(Processor& cpu, const Register& which) const;
    std::uint64_t read_whole(Processor& cpu, const Register& which) const { return cpu.read(description_, which); }
    void write(Processor& cpu, const Register& which, std::uint64_t value) const;
    std::uint64_t read_pair(Processor& cpu, const Register& low, const Register& high) const;
    void write_pair(Processor& cpu, const Register& low, const Register& high, std::uint64_t value) const;
    /// System registers have no lock.
    void unlock(Processor& cpu) const;
    void lock(Processor& cpu) const;
    /// Both expect the device to be unlocked. A claim fails if anyone holds one.
    bool claim(Processor& cpu) const;
    void disclaim(Processor& cpu) const;
    /// The same, between an unlock and a lock.
    bool claim_locked(Processor& cpu) const;
    void disclaim_locked(Processor& cpu) const;
    /// At probe, Linux 7.3 drops a claim that an earlier kernel may have left.
    void clear_stale_claim(Processor& cpu) const;
    /// The same, between an unlock and a lock.
    void clear_stale_claim_locked(Processor& cpu) const;
    /// Reads the ID registers, as the AMBA bus does to choose a driver. Returns the part number.
    std::uint32_t identify(Processor& cpu) const;

    /// Polls within the driver's budget. Returns whether the condition came true.
    bool wait_for(Processor& cpu, const Awaited& condition) const;
    void print(Processor& cpu, std::string_view message) const { machine_.print(cpu, name(), message); }
    void debug(const Processor& cpu, std::string_view message) const { machine_.log.debug(cpu.now(), name(), message); }

private:
    bool clears_stale_claims() const { return machine_.driver.version >= DriverParams::Version::Linux73; }

    LinuxMachine& machine_;
    const ComponentDescription& description_;
    SpinLock spin_lock_;
};

template <class Class>
std::unique_ptr<Device> make_driver(LinuxMachine& machine, const ComponentDescription& component) {
    return std::make_unique<Class>(machine, component);
}

/// For the table of types.
template <class Class>
inline constexpr Driver driver{make_driver<Class>, Class::role};

}  // namespace tracefab::os
