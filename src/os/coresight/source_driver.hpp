#pragma once

#include "files/trace_source.hpp"
#include "os/coresight/device.hpp"

namespace tracefab::os {

/// What a session asks of a tracer. The defaults are those of sysfs mode.
struct TraceOptions {
    bool exclude_user = false;
    bool exclude_kernel = false;
    bool branch_broadcast = false;
    bool cycle_accurate = false;
    bool context_id = false;
    bool timestamps = false;
    bool return_stack = false;
    bool starts_paused = false;
    RvtraceParams rvtrace;  ///< For a RISC-V encoder, in place of all but the exclusions.
};

/// The driver of a tracer. It is enabled and disabled on the tracer's own CPU.
class SourceDriver : public Device {
public:
    using Device::Device;

    virtual bool enable(Processor& cpu, const TraceOptions& options, TraceId id) = 0;
    virtual void disable(Processor& cpu) = 0;

    /// What a decoder must know of trace made with these options.
    virtual TraceSource describe(const TraceOptions& options, TraceId id) const = 0;
    /// As the driver's log calls it.
    virtual std::string_view kind() const = 0;
};

}  // namespace tracefab::os
