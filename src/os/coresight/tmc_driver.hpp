#pragma once

#include <cstdint>

#include "os/coresight/sink.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::os {

/// What the drivers of ETB, ETF and ETR share. Like Linux 6.1, they carry on after a timeout.
class TmcDriver : public Sink {
public:
    using Sink::Sink;

    void probe(Processor& cpu) override;

protected:
    void wait_until_ready(Processor& cpu) const;
    void flush_and_stop(Processor& cpu) const;
    /// The last steps of programming a circular buffer.
    void enable_circular_capture(Processor& cpu) const;
    std::uint64_t read_pointer(Processor& cpu, const Register& low, const Register& high) const;
    void write_pointer(Processor& cpu, const Register& low, const Register& high, std::uint64_t value) const;
    /// How much of `space` a harvest that must be cut may fill.
    std::uint64_t usable(const BufferPart& space) const;

private:
    std::uint64_t alignment_ = frame_size;
};

}  // namespace tracefab::os
