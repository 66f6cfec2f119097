#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "software/linux/coresight/arm/etr_ring.hpp"
#include "software/linux/coresight/device.hpp"
#include "software/linux/coresight/ring_handles.hpp"

namespace tracefab::os {

/// What a sink did at a harvest, or holds after a sysfs session.
struct Harvest {
    BufferPart frames;
    bool lost = false;  ///< Older trace is missing. If there are frames, the first is the barrier.
    std::optional<SinkReading> reading;
    unsigned users = 1;
    std::uint64_t copied = 0;   ///< Bytes that the CPU moved from memory to memory.
    bool has_collided = false;  ///< The sink filled, and later trace is missing.
};

/// One session's share in a sink. While a sink runs for one, it is busy for all others.
struct SinkLease {
    EtrBuffer memory;
    bool is_sysfs = false;
    bool stops_on_flush = false;  ///< A TMC's attribute of that name.
    /// What reading the device file gives, once the last sysfs user has gone. Nothing for a trace port.
    std::optional<Harvest> captured;
    std::optional<RingWindow> window;  ///< If the memory is perf's ring.
    RingHandles* handles = nullptr;    ///< The same, for a sink that moves on through the ring by itself.
};

/// The driver of a device that can end a path, with the counting of its users.
class Sink : public Device {
public:
    static constexpr Role role = Role::Sink;

    using Device::Device;

    /// Nothing if memory is short. `size` is the buffer_size attribute.
    virtual std::optional<SinkLease> lease_for_sysfs(std::optional<std::uint64_t> size) = 0;
    virtual std::optional<SinkLease> lease_for_perf(std::uint64_t /*ring_size*/) { return SinkLease{}; }
    /// A lease on the ring itself, or else why the sink cannot write there.
    virtual std::variant<SinkLease, std::string> lease_ring(const Buffer& /*ring*/, bool /*is_capped*/) {
        return "it is not an ETR";
    }
    /// For a sink inside a core, in place of those two. Nothing if memory is short.
    virtual std::optional<SinkLease> lease_to_fill(const Buffer& /*ring*/, RingHandles& /*handles*/) {
        return std::nullopt;
    }
    /// Why a lease failed, if it is not just that memory is short.
    virtual std::optional<std::string> allocation_fault() const { return std::nullopt; }
    virtual void release(const SinkLease& lease) const;
    /// False if its buffers hold bare bytes, which have no IDs and no barriers.
    virtual bool writes_frames() const { return true; }

    /// The first user starts the hardware and the last stops it.
    bool enable_sink(Processor& cpu, SinkLease& lease);
    void disable_sink(Processor& cpu);

    /// For the last user, stops capture and moves the newest trace that fits into `space`, which is in perf's ring.
    Harvest harvest(Processor& cpu, const BufferPart& space);

    enum class Occasion : std::uint8_t { Poll, Pause };
    /// Harvests for a user that stays, and starts capture again if `hand_over` returns true. A pause leaves a shared
    /// sink alone.
    void drain(Processor& cpu, const BufferPart& space, Occasion occasion,
               const std::function<bool(const Harvest&)>& hand_over);

protected:
    static constexpr std::uint64_t default_buffer_size = mebibyte;

    SinkLease& lease() const { return *lease_; }
    bool has_users() const { return users_ != 0; }

    /// A lease on a buffer of that size, which the next two ask for. As it stands, memory to copy a RAM into.
    virtual std::optional<SinkLease> allocate(std::uint64_t size);
    std::optional<SinkLease> allocate_for_sysfs(std::uint64_t size);
    /// Tries the ring's size if that is the larger, and then `usual_size`, which it halves down to the default.
    std::optional<SinkLease> allocate_for_perf(std::uint64_t ring_size, std::uint64_t usual_size);

    /// Reads a RAM through its data register, and stores what was read.
    Bytes read_out(Processor& cpu, const Register& data, std::uint64_t size) const;
    Harvest keep_read_out(ByteView frames, const BufferPart& space, bool lost) const;
    /// Copies into `space` what a buffer in memory holds, or only the newest `usable` bytes if that does not fit.
    Harvest copy_newest(const Harvest& held, const BufferPart& space, std::uint64_t usable) const;
    /// Marks a loss in the frames, and passes the harvest on.
    Harvest with_barrier(const Harvest& harvest) const;

    virtual bool start_capture(Processor& cpu) = 0;
    virtual void stop_capture(Processor& cpu) = 0;
    /// Disables the sink, and enables it again.
    bool restart_capture(Processor& cpu);
    /// What Linux does after the harvest of a pause, so that capture goes on.
    virtual bool rearm_capture(Processor& cpu) { return restart_capture(cpu); }
    virtual Harvest collect(Processor& /*cpu*/, const BufferPart& space) { return {space.part(0, 0)}; }
    virtual Time copy_time(std::uint64_t size) const { return time_for(size, machine().driver.copy_time); }

private:
    Harvest stop_and_collect(Processor& cpu, const BufferPart& space);
    void spend_copy_time(Processor& cpu, const Harvest& harvest) const;
    bool is_atomic() const { return machine().driver.sink_release == DriverParams::SinkRelease::Atomic; }

    SinkLease* lease_ = nullptr;
    unsigned users_ = 0;
    unsigned producers_ = 0;  ///< The users that have not yet harvested.
    bool is_stopped_ = false;
};

}  // namespace tracefab::os
