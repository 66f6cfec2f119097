// The registers that an ETE has beyond an ETMv4's, and those of its core that rule it.
#pragma once

#include "tracefab/base/registers/trace_filter.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::ete {

inline constexpr Field resources_active{12};
inline constexpr Field selected_event{0, 16};
inline constexpr Field os_lock_is_the_cores{4};

inline constexpr std::uint32_t architecture = 0x47705A13;
inline constexpr std::uint32_t first_cti_event = 0x4018;  ///< The PMU's number for CTI_TRIGOUT4.

// clang-format off
inline constexpr Register rsr{.name = "TRCRSR", .offset = 0x028, .meaning = "The state of the resources; stored only"};
inline constexpr Register extinselr{.name = "TRCEXTINSELR", .offset = etm4::extinselr.offset, .count = 4, .meaning = "Select external inputs: 0x4018 to 0x401B are the CTI's, and the others are always 0"};
inline constexpr Register oslar{.name = "OSLAR_EL1", .offset = etm4::oslar.offset, .access = Access::WriteOnly, .reset = etm4::os_lock_key.mask(), .writable = etm4::os_lock_key.mask(), .meaning = "The core's OS lock, which stops trace while it is set", .system = system_register(2, 0, 1, 0, 4)};
// clang-format on

}  // namespace tracefab::ete
