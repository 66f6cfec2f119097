// The registers of a SoC-400 programmable replicator.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::replicator {

inline constexpr std::uint32_t part = 0x909;
inline constexpr std::uint32_t device_type = 0x22;
inline constexpr unsigned outputs = 2;

/// Fields of IDFILTER. drop_id_group[n] drops IDs 16n to 16n + 15.
inline constexpr Field drop_id_group{0};
inline constexpr Field drop_all_ids{0, 8};
inline constexpr unsigned ids_per_group = 16;

// clang-format off
inline constexpr Register idfilter{.name = "IDFILTER", .offset = 0x000, .writable = drop_all_ids.mask(), .count = outputs, .meaning = "Bit n drops IDs 16n to 16n + 15 on this output", .dumped = true};
// clang-format on

}  // namespace tracefab::replicator
