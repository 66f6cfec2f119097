// What the RISC-V driver asks of an encoder. Users reach each as rvtrace.NAME, or as a term of an rvtrace event.
#pragma once

#include <cstdint>

#include "tracefab/base/parameters.hpp"
#include "tracefab/formats/riscv/trace_settings.hpp"

namespace tracefab::os {

/// The defaults are those of the K3's driver.
struct RvtraceParams {
    enum class Mode : std::uint8_t { Branch, History };
    /// Numbered as in trTeControl.
    enum class SyncMode : std::uint8_t { Off, Messages, Clocks, HalfWords };

    riscv::Format format = riscv::Format::NTrace;
    Mode mode = Mode::History;
    SyncMode sync_mode = SyncMode::Clocks;
    std::uint32_t sync_max = 6;
    std::uint32_t src_bits = 12;
    bool context = true;
    bool timestamps = false;
    bool implicit_return = false;
    bool repeats = false;
    bool extend_address = false;
    bool full_address = false;
    bool stall = false;

    static ParameterTable<RvtraceParams> table();
};

}  // namespace tracefab::os
