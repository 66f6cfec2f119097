// The registers of the Trace Control Interface's funnel.
#pragma once

#include "tracefab/riscv/control.hpp"

namespace tracefab::riscv {

inline constexpr unsigned most_funnel_inputs = 16;

/// Input n's bit of trFunnelDisInput is input_disabled[n].
inline constexpr Field input_disabled{0};

/// Fields of trTsControl.
inline constexpr Field funnel_ts_active{0};
inline constexpr Field funnel_ts_mode{4, 3};
inline constexpr Field funnel_ts_width{24, 6};
inline constexpr std::uint32_t funnel_ts_external = 1;
inline constexpr unsigned funnel_ts_bits = 63;  ///< The most that the width field can say.

// clang-format off
inline constexpr Register funnel_control{.name = "trFunnelControl", .offset = 0x000, .writable = mask_of(active, enable), .meaning = "Active, Enable and Empty", .dumped = true};
inline constexpr Register funnel_impl{.name = "trFunnelImpl", .offset = 0x004, .access = Access::ReadOnly, .reset = implementation_of(ComponentKind::Funnel), .meaning = "Version and type"};
inline constexpr Register funnel_dis_input{.name = "trFunnelDisInput", .offset = 0x008, .writable = Field{0, most_funnel_inputs}.mask(), .meaning = "Inputs whose messages are discarded", .dumped = true};
inline constexpr Register funnel_ts_control{.name = "trTsControl", .offset = 0x040, .reset = funnel_ts_mode.of(funnel_ts_external) | funnel_ts_width.of(funnel_ts_bits), .writable = funnel_ts_active.mask(), .meaning = "Control of the timestamp unit"};
inline constexpr Register funnel_ts_counter_low{.name = "trTsCounterLow", .offset = 0x048, .access = Access::ReadOnly, .meaning = "Timestamp, bits 31:0"};
inline constexpr Register funnel_ts_counter_high{.name = "trTsCounterHigh", .offset = 0x04C, .access = Access::ReadOnly, .meaning = "Timestamp, upper bits"};
// clang-format on

}  // namespace tracefab::riscv
