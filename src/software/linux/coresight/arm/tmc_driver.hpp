#pragma once

#include <cstdint>

#include "software/linux/coresight/sink.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::os {

/// What the drivers of ETB, ETF and ETR share.
class TmcDriver : public Sink {
public:
    using Sink::Sink;

    void probe(Processor& cpu) override;

protected:
    /// Claims and unlocks the TMC, and waits until it is ready. On failure, which Linux 6.12 words as `refusal` for a
    /// TMC that is not, leaves it as it was.
    bool begin_programming(Processor& cpu, std::string_view refusal) const;
    /// The same for a TMC that is claimed already.
    bool unlock_when_ready(Processor& cpu, std::string_view refusal) const;
    bool wait_until_ready(Processor& cpu) const;
    void flush_and_stop(Processor& cpu) const;
    /// The last steps of programming a circular buffer, the lock included.
    void enable_circular_capture(Processor& cpu) const;
    SinkReading read_pointers(Processor& cpu) const;
    std::uint32_t part() const { return part_; }
    std::uint32_t device_id() const { return device_id_; }
    /// How much of `space` a harvest that must be cut may fill.
    std::uint64_t usable(const BufferPart& space) const;

private:
    std::uint32_t part_ = 0;
    std::uint32_t device_id_ = 0;
};

}  // namespace tracefab::os
