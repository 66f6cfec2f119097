#pragma once

#include <cstdint>
#include <optional>

#include "software/linux/coresight/riscv/device.hpp"
#include "software/linux/coresight/sink.hpp"

namespace tracefab::os {

/// A RISC-V RAM sink, in system memory mode if it has that and else in SRAM mode. Its buffers hold bare bytes.
class RvRamSinkDriver final : public rv::Controlled<Sink> {
public:
    using Controlled::Controlled;

    void probe(Processor& cpu) override;
    std::optional<SinkLease> lease_for_sysfs(std::optional<std::uint64_t> size) override;
    /// A buffer in system memory is as large as the ring if memory allows, and never smaller than the default.
    std::optional<SinkLease> lease_for_perf(std::uint64_t ring_size) override;
    std::optional<std::string> allocation_fault() const override;
    bool writes_frames() const override { return false; }

private:
    std::optional<SinkLease> allocate(std::uint64_t size) override;
    bool start_capture(Processor& cpu) override;
    void stop_capture(Processor& cpu) override;
    Harvest collect(Processor& cpu, const BufferPart& space) override;

    /// Where the sink writes: the lease's memory, or its SRAM from address 0.
    Buffer buffer() const { return uses_memory_ ? lease().memory.data : Buffer{.size = sram_size_}; }
    std::uint32_t disabled_control() const;
    bool wait_for_empty(Processor& cpu) const;
    void flush_and_stop(Processor& cpu);
    /// Reads from the stopped hardware what the buffer holds.
    Harvest read_extent(Processor& cpu) const;
    /// Moves the newest trace that fits into `space`.
    Harvest read_sram(Processor& cpu, const BufferPart& space) const;
    void give_up_buffer() const;

    bool uses_memory_ = false;
    std::uint64_t sram_size_ = 0;
    bool is_running_ = false;
    bool has_failed_ = false;  ///< The last capture ended before it was told to.
    bool is_empty_ = true;     ///< Its flush ended in time.
};

}  // namespace tracefab::os
