// The pins of Verilated modules.
#pragma once

#include <systemc>

// Where SystemC is included, Verilator looks for this name in the global namespace.
using sc_core::sc_time_stamp;

#include <verilated.h>

#include "rtl/twin/stimulus.hpp"
#include "tracefab/base/registers/register.hpp"

namespace tracefab::test {

/// The upper half of the vector in atb.vh.
inline constexpr Field atbytes{0, 2};
inline constexpr Field atid{2, 7};

inline QData pack(const Word& word) {
    return QData{atid.of(raw(word.id)) | atbytes.of(word.size - 1)} << 32U | word.data;
}

inline Word unpack(QData beat) {
    const auto upper = static_cast<std::uint32_t>(beat >> 32U);
    return Word::of(static_cast<std::uint32_t>(beat), atbytes.get(upper) + 1, static_cast<TraceId>(atid.get(upper)));
}

inline bool pin(CData pins, unsigned number) {
    return (pins >> number & 1U) != 0;
}

inline void raise(CData& pins, unsigned number) {
    pins = static_cast<CData>(pins | 1U << number);
}

}  // namespace tracefab::test
