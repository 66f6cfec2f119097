// The drivers of RISC-V funnels and ATB bridges.
#pragma once

#include <array>

#include "software/linux/coresight/riscv/device.hpp"
#include "tracefab/riscv/funnel_registers.hpp"

namespace tracefab::os {

class RvFunnelDriver final : public rv::Controlled<Device> {
public:
    using Controlled::Controlled;

    void probe(Processor& cpu) override { activate(cpu); }
    bool enable_link(Processor& cpu, unsigned input, unsigned output) override;
    /// The last user flushes it. Any other closes its input without a flush.
    void disable_link(Processor& cpu, unsigned input, unsigned output) override;

private:
    void close_unused_inputs(Processor& cpu) const;

    std::array<unsigned, riscv::most_funnel_inputs> users_{};
    unsigned all_users_ = 0;
};

class RvAtbBridgeDriver final : public rv::Controlled<Device> {
public:
    using Controlled::Controlled;

    void probe(Processor& cpu) override;
    bool enable_link(Processor& cpu, unsigned input, unsigned output) override;
    void disable_link(Processor& cpu, unsigned input, unsigned output) override;

private:
    std::uint32_t settings_ = 0;
    unsigned users_ = 0;
};

}  // namespace tracefab::os
