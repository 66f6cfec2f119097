#pragma once

#include <cstdint>

#include "tracefab/base/core_unit.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/formats/armv9_cores.hpp"

namespace tracefab {

struct EteParams {
    armv9::Core core = armv9::Core::NeoverseN2;
    armv9::Revision revision{};
    std::uint32_t width = 32;
    std::uint32_t fifo_size = 256;
    Cycle timestamp_spacing{2048};
    bool source_addresses = false;
    bool timestamp_markers = false;
    std::uint32_t speculation_depth = 0;
    std::uint32_t seed = 1;
    bool loses_context = false;  ///< What firmware tells the driver.

    static ParameterTable<EteParams> table();

    static const ArchitectureLevel& level();
};

/// Armv9's trace unit. It makes an ETMv4's packets and a few more, is programmed through system registers, and traces
/// only the levels that TRFCR allows. Its output leads to its core's TRBE, or into the fabric.
class Ete final : public Etm4, public CoreUnit {
public:
    Ete(const sc_core::sc_module_name& name, const EteParams& params, ClockDomain& clock);

    RegisterFile& system_registers() override { return *registers(); }

private:
    void on_reset(Loss cause) override;
    void add_filter_registers();
    void follow_filter();
};

}  // namespace tracefab
