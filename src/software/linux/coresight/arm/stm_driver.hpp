#pragma once

#include "software/linux/coresight/device.hpp"
#include "tracefab/formats/stp/message.hpp"

namespace tracefab::os {

/// Only sysfs can enable an STM. Its module is loaded when a session first wants it, so it has no part in the boot.
class StmDriver final : public Device {
public:
    static constexpr Role role = Role::SystemSource;

    using Device::Device;

    /// False if another session holds it.
    bool enable(Processor& cpu, TraceId id);
    void disable(Processor& cpu);
    bool is_enabled() const { return is_enabled_; }
    /// One store of 1, 2, 4 or 8 bytes.
    void send(Processor& cpu, const stp::Port& port, unsigned bytes, std::uint64_t value) const;

    /// What enable() writes to STMTCSR.
    static std::uint32_t control_for(TraceId id);

private:
    void load_module(Processor& cpu);

    bool is_loaded_ = false;
    bool is_enabled_ = false;
};

}  // namespace tracefab::os
