// The registers of a SoC-400 programmable funnel.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::funnel {

inline constexpr std::uint32_t part = 0x908;
inline constexpr std::uint32_t device_type = 0x12;
inline constexpr unsigned most_inputs = 8;

/// Fields of FUNCTL. Input n's enable is input_enable[n].
inline constexpr Field input_enable{0};
inline constexpr Field input_enables{0, most_inputs};
inline constexpr Field hold_time{8, 4};  ///< Transfers, less one.

/// Input n's field of PRICTL is input_priority[n]; 0 is the highest.
inline constexpr Field input_priority{0, 3};

/// Fields of DEVID.
inline constexpr Field input_count{0, 4};
inline constexpr Field scheme{4, 4};
inline constexpr std::uint32_t round_robin_scheme = 3;

// clang-format off
inline constexpr Register functl{.name = "FUNCTL", .offset = 0x000, .reset = hold_time.of(3), .writable = mask_of(input_enables, hold_time), .meaning = "Input enables and hold time", .dumped = true};
inline constexpr Register prictl{.name = "PRICTL", .offset = 0x004, .writable = Field{0, input_priority.width * most_inputs}.mask(), .meaning = "Priority of each input"};
// clang-format on

}  // namespace tracefab::funnel
