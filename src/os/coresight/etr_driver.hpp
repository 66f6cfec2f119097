#pragma once

#include "os/coresight/tmc_driver.hpp"

namespace tracefab::os {

/// An ETR with a flat buffer, from which perf's ring is filled by copying.
class EtrDriver final : public TmcDriver {
public:
    static constexpr std::uint64_t default_size = mebibyte;

    using TmcDriver::TmcDriver;

    void probe(Processor& cpu) override;
    bool prepare_for_sysfs(std::optional<std::uint64_t> size) override;
    /// The buffer is as large as the ring if memory allows, and never smaller than the default.
    bool prepare_for_perf(std::uint64_t ring_size) override;
    void release() override { machine().memory.free(buffer_); }
    Harvest harvest(Processor& cpu, const BufferPart& space) override;
    std::optional<Harvest> captured() const override { return captured_; }

private:
    bool allocate(std::uint64_t size);
    bool start_capture(Processor& cpu) override;
    void stop_capture(Processor& cpu) override;
    /// Reads from the stopped hardware what the buffer holds.
    Harvest read_extent(Processor& cpu);

    Buffer buffer_;
    std::optional<Harvest> captured_;  ///< Only in sysfs mode.
};

}  // namespace tracefab::os
