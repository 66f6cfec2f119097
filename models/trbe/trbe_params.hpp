#pragma once

#include <cstdint>

#include "tracefab/base/parameters.hpp"
#include "tracefab/formats/armv9_cores.hpp"

namespace tracefab {

struct TrbeParams {
    enum class Erratum : std::uint8_t { ByCore, Off, On };

    armv9::Core core = armv9::Core::NeoverseN2;
    armv9::Revision revision{};
    std::uint32_t width = 32;
    std::uint32_t memory_width = 128;
    std::uint32_t fifo_size = 512;
    std::uint32_t burst_size = 128;
    std::uint32_t outstanding_writes = 8;
    std::uint32_t alignment = 64;
    Time interrupt_latency = nanoseconds(500);
    bool sync_on_enable = true;
    Erratum overwrite = Erratum::ByCore;
    Erratum out_of_range = Erratum::ByCore;
    Erratum tsb_failure = Erratum::ByCore;
    Erratum ignored_writes = Erratum::ByCore;
    Erratum early_change = Erratum::ByCore;
    Erratum corrupt_data = Erratum::ByCore;

    static ParameterTable<TrbeParams> table();

    armv9::TrbeErrata errata() const;
};

}  // namespace tracefab
