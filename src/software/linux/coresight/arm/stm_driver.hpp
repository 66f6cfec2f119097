#pragma once

#include "files/recording/recording.hpp"
#include "files/trace_source.hpp"
#include "software/linux/coresight/device.hpp"

namespace tracefab::os {

/// Only sysfs can enable an STM. Its module is loaded when a session first wants it, so it has no part in the boot.
class StmDriver final : public Device {
public:
    static constexpr Role role = Role::SystemSource;

    using Device::Device;

    /// False if another session holds it.
    bool enable(Processor& cpu, TraceId id);
    void disable(Processor& cpu);
    /// As a write to its device file goes out under the basic protocol: the text in the widest stores that fit, the
    /// first with a timestamp, and then a flag. Throws InputError if there is no such channel.
    void send(Processor& cpu, const StmWrite& write) const;

    /// What a decoder must know of its trace.
    StmSource describe(TraceId id) const;

private:
    void load_module(Processor& cpu);

    bool is_loaded_ = false;
    bool is_enabled_ = false;
};

}  // namespace tracefab::os
