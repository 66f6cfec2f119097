// The registers of the Trace Control Interface's funnel.
#pragma once

#include "tracefab/riscv/encoder_registers.hpp"

namespace tracefab::riscv {

inline constexpr unsigned most_funnel_inputs = 16;

/// Input n's bit of trFunnelDisInput is input_disabled[n].
inline constexpr Field input_disabled{0};

// clang-format off
inline constexpr Register funnel_control{.name = "trFunnelControl", .offset = 0x000, .writable = mask_of(active, enable), .meaning = "Active, Enable and Empty", .dumped = true};
inline constexpr Register funnel_impl{.name = "trFunnelImpl", .offset = 0x004, .access = Access::ReadOnly, .reset = implementation_of(ComponentKind::Funnel), .meaning = "Version and type"};
inline constexpr Register funnel_dis_input{.name = "trFunnelDisInput", .offset = 0x008, .writable = Field{0, most_funnel_inputs}.mask(), .meaning = "Inputs whose messages are discarded", .dumped = true};
/// The timestamp unit is the encoder's, without Enable. Its counter is tr_ts_counter_low and tr_ts_counter_high.
inline constexpr Register funnel_ts_control{.name = tr_ts_control.name, .offset = tr_ts_control.offset, .reset = tr_ts_control.reset, .writable = ts_active.mask(), .meaning = "Control of the timestamp unit"};
// clang-format on

}  // namespace tracefab::riscv
