#pragma once

#include <cstdint>
#include <optional>

#include "os/coresight/device.hpp"

namespace tracefab::os {

/// What a sink did at a harvest, or holds after a sysfs session.
struct Harvest {
    BufferPart frames;
    bool lost = false;  ///< Older trace is missing, and the first frame is the barrier.
    std::optional<SinkReading> reading;
};

/// The driver of a device that can end a path.
class Sink : public Device {
public:
    using Device::Device;

    /// One of these comes first, and answers false if memory is short. `size` is the buffer_size attribute.
    virtual bool prepare_for_sysfs(std::optional<std::uint64_t> size) = 0;
    virtual bool prepare_for_perf(std::uint64_t /*ring_size*/) { return true; }
    /// Why that failed, if it is not just that memory is short.
    virtual std::optional<std::string> allocation_fault() const { return std::nullopt; }
    /// Frees what they allocated.
    virtual void release() {}

    /// The first user starts the hardware and the last stops it.
    bool enable_sink(Processor& cpu);
    void disable_sink(Processor& cpu);

    /// Stops capture and moves the newest trace that fits into `space`, which is in perf's ring.
    virtual Harvest harvest(Processor& /*cpu*/, const BufferPart& space) { return {space.part(0, 0)}; }
    /// What reading the device file gives, once the last sysfs user has gone. Nothing for a trace port.
    virtual std::optional<Harvest> captured() const { return std::nullopt; }

protected:
    virtual bool start_capture(Processor& cpu) = 0;
    virtual void stop_capture(Processor& cpu) = 0;

private:
    unsigned users_ = 0;
};

}  // namespace tracefab::os
