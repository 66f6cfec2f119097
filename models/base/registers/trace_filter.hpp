// TRFCR, with which a core's software allows and prohibits trace. Both its ETE and its TRBE know of it.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::trace_filter {

inline constexpr Field allow_user{0};
inline constexpr Field allow_kernel{1};
inline constexpr Field show_el2_context{3};
inline constexpr Field timestamp_clock{5, 2};

inline constexpr std::uint32_t virtual_clock = 1;
inline constexpr std::uint32_t any_level = mask_of(allow_user, allow_kernel);
inline constexpr std::uint32_t all_fields = any_level | mask_of(show_el2_context, timestamp_clock);

// clang-format off
inline constexpr Register trfcr{.name = "TRFCR_EL1", .offset = 0xE00, .writable = all_fields, .meaning = "The levels at which trace is allowed", .dumped = true, .system = system_register(3, 0, 1, 2, 1)};
inline constexpr Register trfcr_el2{.name = "TRFCR_EL2", .offset = 0xE04, .writable = all_fields, .meaning = "The same register, for a kernel at EL2; otherwise stored only", .system = system_register(3, 4, 1, 2, 1)};
inline constexpr Register trfcr_el12{.name = "TRFCR_EL12", .offset = 0xE08, .writable = all_fields, .meaning = "That of a virtual machine; stored only", .system = system_register(3, 5, 1, 2, 1)};
// clang-format on

}  // namespace tracefab::trace_filter
