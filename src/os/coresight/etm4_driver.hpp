#pragma once

#include <array>
#include <cstdint>

#include "files/trace_source.hpp"
#include "os/coresight/device.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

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
};

/// Its methods run on the tracer's own CPU, all but probe().
class Etm4Driver final : public Device {
public:
    using Device::Device;

    void probe(Processor& cpu) override;
    bool enable(Processor& cpu, const TraceOptions& options, TraceId id);
    void disable(Processor& cpu);

    /// What a decoder must know of trace made with these options.
    TraceSource describe(const TraceOptions& options, TraceId id) const;

private:
    void read_features(Processor& cpu);
    void program(Processor& cpu, const TraceOptions& options, TraceId id);
    void program_resources(Processor& cpu, bool request_timestamps);
    void clear(Processor& cpu, const Register& array);

    std::array<std::uint32_t, etm4::idr.count> features_{};
    std::uint32_t speculation_depth_ = 0;
    std::uint32_t authentication_ = 0;
};

}  // namespace tracefab::os
