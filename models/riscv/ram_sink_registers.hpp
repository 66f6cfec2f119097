// The registers of the Trace Control Interface's RAM sink.
#pragma once

#include "tracefab/riscv/control.hpp"

namespace tracefab::riscv {

/// The bytes that trRamData gives at a time. trRamLimit is the address of the buffer's last word.
inline constexpr std::uint32_t ram_word_size = 4;
/// The bytes that the sink stores at a time, and so the alignment of its buffer and of trRamWP.
inline constexpr std::uint32_t ram_unit_size = 16;

/// Fields of trRamControl.
inline constexpr Field ram_system_memory{4};  ///< trRamMode.
inline constexpr Field ram_stop_on_wrap{8};

/// Fields of trRamImpl.
inline constexpr Field ram_has_sram{12};
inline constexpr Field ram_has_system_memory{13};

/// Fields of the low halves of addresses. Only trRamWPLow has the first.
inline constexpr Field ram_wrapped{0};
inline constexpr Field ram_word_address{2, 30};

// clang-format off
inline constexpr Register ram_control{.name = "trRamControl", .offset = 0x000, .writable = mask_of(active, enable, ram_system_memory, ram_stop_on_wrap), .meaning = "Active, Enable, Empty, the mode and StopOnWrap", .dumped = true};
inline constexpr Register ram_impl{.name = "trRamImpl", .offset = 0x004, .access = Access::ReadOnly, .reset = implementation_of(ComponentKind::RamSink), .meaning = "Version, type and the modes that exist"};
inline constexpr Register ram_start_low{.name = "trRamStartLow", .offset = 0x010, .writable = ram_word_address.mask(), .meaning = "The buffer's first word", .dumped = true};
inline constexpr Register ram_start_high{.name = "trRamStartHigh", .offset = 0x014, .meaning = "Its upper bits", .dumped = true};
inline constexpr Register ram_limit_low{.name = "trRamLimitLow", .offset = 0x018, .reset = ram_word_address.mask(), .writable = ram_word_address.mask(), .meaning = "The buffer's last word", .dumped = true};
inline constexpr Register ram_limit_high{.name = "trRamLimitHigh", .offset = 0x01C, .meaning = "Its upper bits", .dumped = true};
inline constexpr Register ram_wp_low{.name = "trRamWPLow", .offset = 0x020, .writable = mask_of(ram_wrapped, ram_word_address), .meaning = "Where trace goes next, and Wrap", .dumped = true};
inline constexpr Register ram_wp_high{.name = "trRamWPHigh", .offset = 0x024, .meaning = "Its upper bits", .dumped = true};
inline constexpr Register ram_rp_low{.name = "trRamRPLow", .offset = 0x028, .writable = ram_word_address.mask(), .meaning = "The word of SRAM that trRamData shows"};
inline constexpr Register ram_data{.name = "trRamData", .offset = 0x040, .access = Access::ReadOnly, .meaning = "A word of SRAM; a read advances trRamRPLow"};
// clang-format on

}  // namespace tracefab::riscv
