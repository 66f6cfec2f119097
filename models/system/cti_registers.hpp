// The registers of a SoC-400 cross trigger interface.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::cti {

inline constexpr std::uint32_t part = 0x906;
inline constexpr std::uint32_t device_type = 0x14;
inline constexpr unsigned triggers = 8;
inline constexpr unsigned channels = 4;
/// In a core's CTI, the inputs and outputs from this one on are its trace unit's.
inline constexpr unsigned first_trace_trigger = 4;

inline constexpr Field enable{0};
inline constexpr Field all_triggers{0, triggers};
inline constexpr Field all_channels{0, channels};
inline constexpr Field multiplexer_control{0, 8};

/// Fields of DEVID.
inline constexpr Field trigger_count{8, 8};
inline constexpr Field channel_count{16, 4};

// clang-format off
inline constexpr Register control{.name = "CTICONTROL", .offset = 0x000, .writable = enable.mask(), .meaning = "Enables the mapping between triggers and channels", .dumped = true};
inline constexpr Register intack{.name = "CTIINTACK", .offset = 0x010, .access = Access::WriteOnly, .meaning = "Acknowledges trigger outputs that are wired to nothing"};
inline constexpr Register appset{.name = "CTIAPPSET", .offset = 0x014, .writable = 0, .meaning = "Raises channels; reads which are raised"};
inline constexpr Register appclear{.name = "CTIAPPCLEAR", .offset = 0x018, .access = Access::WriteOnly, .meaning = "Lowers channels that CTIAPPSET raised"};
inline constexpr Register apppulse{.name = "CTIAPPPULSE", .offset = 0x01C, .access = Access::WriteOnly, .meaning = "Raises channels for one cycle"};
inline constexpr Register inen{.name = "CTIINEN", .offset = 0x020, .writable = all_channels.mask(), .count = triggers, .meaning = "The channels that this trigger input raises"};
inline constexpr Register outen{.name = "CTIOUTEN", .offset = 0x0A0, .writable = all_channels.mask(), .count = triggers, .meaning = "The channels that raise this trigger output"};
inline constexpr Register triginstatus{.name = "CTITRIGINSTATUS", .offset = 0x130, .access = Access::ReadOnly, .meaning = "Levels of the trigger inputs"};
inline constexpr Register trigoutstatus{.name = "CTITRIGOUTSTATUS", .offset = 0x134, .access = Access::ReadOnly, .meaning = "Levels of the trigger outputs"};
inline constexpr Register chinstatus{.name = "CTICHINSTATUS", .offset = 0x138, .access = Access::ReadOnly, .meaning = "Channels that come from the matrix"};
inline constexpr Register choutstatus{.name = "CTICHOUTSTATUS", .offset = 0x13C, .access = Access::ReadOnly, .meaning = "Channels that go to the matrix"};
inline constexpr Register gate{.name = "CTIGATE", .offset = 0x140, .reset = all_channels.mask(), .writable = all_channels.mask(), .meaning = "The channels that may go to the matrix"};
inline constexpr Register asicctl{.name = "ASICCTL", .offset = 0x144, .writable = multiplexer_control.mask(), .meaning = "External multiplexers; stored only"};
inline constexpr Register itchout{.name = "ITCHOUT", .offset = 0xEE4, .access = Access::WriteOnly, .writable = all_channels.mask(), .meaning = "Integration: drives the channels to the matrix"};
inline constexpr Register ittrigout{.name = "ITTRIGOUT", .offset = 0xEE8, .access = Access::WriteOnly, .writable = all_triggers.mask(), .meaning = "Integration: drives the trigger outputs"};
inline constexpr Register itchin{.name = "ITCHIN", .offset = 0xEF4, .access = Access::ReadOnly, .meaning = "Integration: senses the channels from the matrix"};
inline constexpr Register ittrigin{.name = "ITTRIGIN", .offset = 0xEF8, .access = Access::ReadOnly, .meaning = "Integration: senses the trigger inputs"};
// clang-format on

}  // namespace tracefab::cti
