#pragma once

#include <cstdint>

#include "machine/buffer.hpp"
#include "machine/processor.hpp"

namespace tracefab::os {

struct Harvest;

/// perf's handles on its rings, for a sink that fills them by itself. Each call acts on that of the calling CPU.
class RingHandles {
public:
    virtual ~RingHandles() = default;

    /// Whether the rings are of snapshot mode, and so have no tail.
    virtual bool overwrite() const = 0;
    virtual bool is_open(const Processor& cpu) const = 0;
    /// From the head on.
    virtual const BufferPart& space(const Processor& cpu) const = 0;
    /// The head at which the tool will next be woken.
    virtual std::uint64_t wake_mark(const Processor& cpu) const = 0;

    /// Moves the head with no record.
    virtual void skip(Processor& cpu, std::uint64_t bytes) = 0;
    virtual void close(Processor& cpu, const Harvest& harvest) = 0;
    /// False if the ring has no room.
    virtual bool open(Processor& cpu) = 0;
    /// At the end of an interrupt's handler that has left no handle open.
    virtual void halt(Processor& cpu) = 0;
};

}  // namespace tracefab::os
