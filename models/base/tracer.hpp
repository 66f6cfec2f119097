// Where CPUs, trace encoders and timestamp generators meet.
#pragma once

#include <cstdint>

#include "tracefab/base/clocked.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab {

/// An encoder, as its CPU sees it. Both run on one clock, and the CPU calls from its tick.
class Tracer {
public:
    virtual ~Tracer() = default;

    /// Returns false, having taken nothing, to stall the CPU. The tracer then wakes `cpu` when the stall ends.
    virtual bool retire(const Block& block, Clocked& cpu) = 0;
    /// The CPU enters the kernel at `handler`.
    virtual void trap(const Trap& trap, Address handler) = 0;
    virtual void change_context(const Context& context) = 0;
};

class TimestampSource {
public:
    virtual ~TimestampSource() = default;

    /// The count at the model's time.
    virtual std::uint64_t timestamp() const = 0;
};

}  // namespace tracefab
