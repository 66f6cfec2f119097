// Four sources, a funnel, an ETF as a FIFO, a replicator and two sinks: once of our modules, and once of Verilog.
#pragma once

#include <memory>

#include "rtl/twin/link_log.hpp"
#include "tracefab/base/time/scheduler.hpp"

namespace tracefab::test {

/// What is fixed before the ETF is enabled.
struct EtfSetup {
    static constexpr std::uint64_t largest = 8 * kibibyte;

    std::uint64_t size = largest;
    std::uint32_t sync_period = 0;
};

/// The registers that may change while trace flows.
struct LinkRegisters {
    std::uint32_t functl = 0;
    std::uint32_t prictl = 0;
    std::array<std::uint32_t, twin_sinks> idfilters{};
};

class Fabric {
public:
    virtual ~Fabric() = default;

    /// Takes effect from the next edge.
    virtual void program(const LinkRegisters& registers) = 0;
    /// Simulates up to and including the edge.
    virtual void run_to(Cycle edge) = 0;
};

/// It replaces SystemC's kernel, so only one may live at a time.
std::unique_ptr<Fabric> make_model_fabric(const EtfSetup& etf, const Stimulus& stimulus, LinkLog& log,
                                          const SchedulerParams& pace = {.pace = Pace::RunAhead});
std::unique_ptr<Fabric> make_verilated_fabric(const EtfSetup& etf, const Stimulus& stimulus, LinkLog& log);

}  // namespace tracefab::test
