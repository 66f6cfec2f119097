// The programmers' model of the CoreSight Address Translation Unit.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::catu {

inline constexpr std::uint32_t part = 0x9EE;

inline constexpr Field enable{0};
inline constexpr Field translate{0};
inline constexpr Field read_protection{0, 2};
inline constexpr Field read_cache{4, 4};
inline constexpr Field interrupt_enable{0};

inline constexpr Field address_error{0};
inline constexpr Field axi_error{4};
inline constexpr Field ready{8};

inline constexpr Field id_address_width{0, 6};

// clang-format off
inline constexpr Register control{.name = "CONTROL", .offset = 0x000, .writable = enable.mask(), .meaning = "Enable. The other registers are sampled when it is set", .dumped = true};
inline constexpr Register mode{.name = "MODE", .offset = 0x004, .writable = translate.mask(), .meaning = "0 pass through, 1 translate", .dumped = true};
inline constexpr Register axictrl{.name = "AXICTRL", .offset = 0x008, .writable = mask_of(read_protection, read_cache), .meaning = "Attributes of table reads; stored only"};
inline constexpr Register irqen{.name = "IRQEN", .offset = 0x00C, .writable = interrupt_enable.mask(), .meaning = "Interrupt on an address error; stored only"};
inline constexpr Register sladdrlo{.name = "SLADDRLO", .offset = 0x020, .meaning = "Address of the first table", .dumped = true};
inline constexpr Register sladdrhi{.name = "SLADDRHI", .offset = 0x024, .meaning = "Its upper bits", .dumped = true};
inline constexpr Register inaddrlo{.name = "INADDRLO", .offset = 0x028, .meaning = "The input address that the first table maps", .dumped = true};
inline constexpr Register inaddrhi{.name = "INADDRHI", .offset = 0x02C, .meaning = "Its upper bits", .dumped = true};
inline constexpr Register status{.name = "STATUS", .offset = 0x100, .access = Access::ReadOnly, .meaning = "ADDRERR and AXIERR since the last enable; READY once disabled and idle", .dumped = true};
// clang-format on

}  // namespace tracefab::catu
