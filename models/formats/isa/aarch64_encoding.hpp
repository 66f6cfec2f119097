// The A64 instruction fields that many classes of encodings have, and numbers that several layers need.
#pragma once

#include "tracefab/formats/field.hpp"

namespace tracefab::aarch64::encoding {

inline constexpr Field rd{0, 5};
inline constexpr Field rt{0, 5};
inline constexpr Field rn{5, 5};
inline constexpr Field rt2{10, 5};
inline constexpr Field rm{16, 5};
inline constexpr Field rs{16, 5};
inline constexpr Field imm12{10, 12};
inline constexpr Field imm16{5, 16};
inline constexpr Field is_64_bit{31};

inline constexpr std::uint32_t msr_contextidr_el1 = 0xD518D020;

// Offsets in the vector table, for exceptions from EL0.
inline constexpr std::uint64_t user_trap_vector = 0x400;
inline constexpr std::uint64_t user_interrupt_vector = 0x480;

}  // namespace tracefab::aarch64::encoding
