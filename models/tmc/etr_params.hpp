#pragma once

#include "tracefab/tmc/tmc.hpp"

namespace tracefab {

struct EtrParams : TmcParams {
    enum class ReadReady : std::uint8_t { Always, UnlessWriteWaits };
    enum class EarlyEnable : std::uint8_t { Waits, Resumes };

    std::uint32_t write_buffer = 32;
    std::uint32_t outstanding_writes = 8;
    tmc::Generation generation = tmc::Generation::Soc400;
    std::uint32_t address_width = 40;
    ReadReady read_ready = ReadReady::Always;
    EarlyEnable early_enable = EarlyEnable::Waits;

    // What firmware says of it. Only drivers look at these.
    bool scatter_gather = false;
    bool iommu = false;
    std::uint32_t max_burst = 16;
    bool coherent = false;
    std::uint64_t buffer_size = 0;  ///< 0 if it names none.

    /// What it can really address.
    unsigned address_bits() const { return generation == tmc::Generation::Soc600 ? address_width : 40; }

    static ParameterTable<EtrParams> table();
};

}  // namespace tracefab
