// How a RISC-V encoder is set up, which is what its decoder must know.
#pragma once

#include <cstdint>

namespace tracefab::riscv {

/// Numbered as in trTeControl.
enum class Format : std::uint8_t { ETrace, NTrace };

/// What the time between periodic syncs is counted in. Numbered as in trTeControl.
enum class SyncMode : std::uint8_t { Off, Messages, Clocks, HalfWords };

/// In bytes, of either format: an encapsulation's header, srcID, timestamp and payload. N-Trace's longest has 38.
inline constexpr std::uint32_t longest_message = 1 + 2 + 8 + 31;

/// E-Trace addresses have 64 bits, privileges 2, contexts 32 and causes 5. Its packets have no time field.
struct TraceSettings {
    Format format = Format::NTrace;
    bool history = true;  ///< N-Trace: HTM, not BTM.
    bool context = false;
    bool timestamps = false;
    bool implicit_return = false;
    bool repeats = false;         ///< N-Trace: RepeatBranch in BTM, repeated history in HTM.
    bool extend_address = false;  ///< N-Trace.
    bool full_address = false;    ///< E-Trace.
    std::uint32_t src_bits = 0;   ///< Of N-Trace's SRC, or of the encapsulation's srcID.
    std::uint32_t src_id = 0;
    std::uint32_t return_stack_bits = 0;  ///< The stack holds two to this power. It sizes E-Trace's irdepth.
    std::uint32_t dropped_low_bits = 1;   ///< Of E-Trace's addresses.
    std::uint32_t timestamp_bytes = 8;    ///< In E-Trace's encapsulation, if `timestamps`.

    bool operator==(const TraceSettings&) const = default;
};

}  // namespace tracefab::riscv
