// What the drivers of the Trace Control Interface's components share.
#pragma once

#include "software/linux/coresight/device.hpp"
#include "tracefab/riscv/control.hpp"

namespace tracefab::os::rv {

inline constexpr Awaited in_reset{
    .name = "reset", .where = riscv::any_control, .bit = riscv::active, .set = false, .complaint = "reset"};
inline constexpr Awaited is_enabled{
    .name = "enable", .where = riscv::any_control, .bit = riscv::enable, .complaint = "Enable"};
inline constexpr Awaited is_empty{
    .name = "empty", .where = riscv::any_control, .bit = riscv::empty, .complaint = "Empty"};

/// Adds to a kind of Device the sequences that every such component has.
template <class Base>
class Controlled : public Base {
public:
    using Base::Base;

protected:
    /// Takes it through reset, and returns its implementation register.
    std::uint32_t activate(Processor& cpu, std::string_view complaint = "Active") const {
        this->write(cpu, riscv::any_control, 0);
        this->wait_for(cpu, in_reset);
        this->write(cpu, riscv::any_control, riscv::active.mask());
        this->wait_for(cpu,
                       {.name = "active", .where = riscv::any_control, .bit = riscv::active, .complaint = complaint});
        return this->read(cpu, riscv::any_impl);
    }
    bool switch_on(Processor& cpu, std::uint32_t settings) const {
        this->write(cpu, riscv::any_control, settings | mask_of(riscv::active, riscv::enable));
        return this->wait_for(cpu, is_enabled);
    }
    /// Clearing Enable flushes it.
    void switch_off(Processor& cpu, std::uint32_t settings) const {
        this->write(cpu, riscv::any_control, settings | riscv::active.mask());
        this->wait_for(cpu, is_empty);
    }
};

}  // namespace tracefab::os::rv
