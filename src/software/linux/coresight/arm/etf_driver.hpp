#pragma once

#include "software/linux/coresight/arm/tmc_driver.hpp"

namespace tracefab::os {

/// An ETB or ETF as a sink, read through RRD; and an ETF as a FIFO on the way to another sink.
class EtfDriver final : public TmcDriver {
public:
    using TmcDriver::TmcDriver;

    void probe(Processor& cpu) override;
    bool enable_link(Processor& cpu, unsigned input, unsigned output) override;
    void disable_link(Processor& cpu, unsigned input, unsigned output) override;

    std::optional<SinkLease> lease_for_sysfs(std::optional<std::uint64_t> /*size*/) override {
        return allocate_for_sysfs(ram_size_);
    }

private:
    static constexpr std::string_view sink_not_ready = "Failed to enable: TMC not ready";

    bool start_capture(Processor& cpu) override;
    bool rearm_capture(Processor& cpu) override;
    void program_as_sink(Processor& cpu);
    void stop_capture(Processor& cpu) override;
    void dump(Processor& cpu);
    Harvest collect(Processor& cpu, const BufferPart& space) override;

    std::uint64_t ram_size_ = 0;
    unsigned link_users_ = 0;
};

}  // namespace tracefab::os
