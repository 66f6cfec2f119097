// The drivers of programmable funnels and replicators.
#pragma once

#include <array>

#include "software/linux/coresight/device.hpp"
#include "tracefab/links/funnel_registers.hpp"
#include "tracefab/links/replicator_registers.hpp"

namespace tracefab::os {

class FunnelDriver final : public Device {
public:
    using Device::Device;

    void probe(Processor& cpu) override;
    bool enable_link(Processor& cpu, unsigned input, unsigned output) override;
    /// The port is closed without a flush.
    void disable_link(Processor& cpu, unsigned input, unsigned output) override;

private:
    bool open_input(Processor& cpu, unsigned input);

    std::array<unsigned, funnel::most_inputs> users_{};
};

class ReplicatorDriver final : public Device {
public:
    using Device::Device;

    /// Closes both outputs, which are open at reset.
    void probe(Processor& cpu) override;
    bool enable_link(Processor& cpu, unsigned input, unsigned output) override;
    void disable_link(Processor& cpu, unsigned input, unsigned output) override;

private:
    using Filters = std::array<std::uint32_t, replicator::outputs>;

    bool open_output(Processor& cpu, unsigned output);
    Filters read_filters(Processor& cpu) const;
    void write_filters(Processor& cpu, const Filters& filters) const;

    std::array<unsigned, replicator::outputs> users_{};
};

}  // namespace tracefab::os
