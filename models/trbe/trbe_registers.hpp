// The system registers of a TRBE, and those of its core that it translates addresses with.
#pragma once

#include <cstdint>

#include "tracefab/base/registers/register.hpp"

namespace tracefab::trbe {

/// Of the base and the limit, whatever the size of a page.
inline constexpr std::uint64_t granule = 4096;

inline constexpr Field enable{0};
inline constexpr Field buffer_mode{1, 2};
inline constexpr Field trigger_mode{3, 2};
inline constexpr Field is_physical{5};
inline constexpr Field limit_options{0, 6};

inline constexpr std::uint32_t mode_fill = 0;
inline constexpr std::uint32_t mode_wrap = 1;
inline constexpr std::uint32_t mode_circular = 3;
inline constexpr std::uint32_t trigger_stops = 0;
inline constexpr std::uint32_t trigger_interrupts = 1;
inline constexpr std::uint32_t trigger_ignored = 3;

inline constexpr Field status_code{0, 6};
inline constexpr Field stopped{17};
inline constexpr Field external_abort{18};
inline constexpr Field wrapped{20};
inline constexpr Field triggered{21};
inline constexpr Field interrupt{22};
inline constexpr Field event_class{26, 6};
inline constexpr std::uint32_t status_fields =
    mask_of(status_code, stopped, external_abort, wrapped, triggered, interrupt, event_class);

inline constexpr std::uint32_t class_buffer = 0;
inline constexpr std::uint32_t class_stage1_abort = 0x24;
inline constexpr std::uint32_t class_stage2_abort = 0x25;
inline constexpr std::uint32_t code_filled = 1;
inline constexpr std::uint32_t code_triggered = 2;

/// The codes of an abort. The level of the table is added to all but the last.
enum class Fault : std::uint8_t {
    Translation = 0x04,
    AccessFlag = 0x08,
    Permission = 0x0C,
    ExternalOnWalk = 0x14,
    External = 0x11,
};

inline constexpr Field id_alignment{0, 4};
inline constexpr Field id_owned_above{4};

// clang-format off
inline constexpr Register limitr{.name = "TRBLIMITR_EL1", .offset = 0x00, .bytes = 8, .meaning = "The first address past the buffer, the modes, and the enable", .dumped = true, .system = system_register(3, 0, 9, 11, 0)};
inline constexpr Register ptr{.name = "TRBPTR_EL1", .offset = 0x08, .bytes = 8, .meaning = "Where the next byte goes", .dumped = true, .system = system_register(3, 0, 9, 11, 1)};
inline constexpr Register baser{.name = "TRBBASER_EL1", .offset = 0x10, .bytes = 8, .meaning = "Where the pointer goes from the limit", .dumped = true, .system = system_register(3, 0, 9, 11, 2)};
inline constexpr Register sr{.name = "TRBSR_EL1", .offset = 0x18, .writable = status_fields, .meaning = "Why it has stopped or interrupted. Software clears it", .dumped = true, .system = system_register(3, 0, 9, 11, 3)};
inline constexpr Register mar{.name = "TRBMAR_EL1", .offset = 0x20, .meaning = "Memory attributes for physical pointers; stored only", .system = system_register(3, 0, 9, 11, 4)};
inline constexpr Register trg{.name = "TRBTRG_EL1", .offset = 0x30, .meaning = "Bytes still to store after a trigger", .system = system_register(3, 0, 9, 11, 6)};
inline constexpr Register idr{.name = "TRBIDR_EL1", .offset = 0x38, .access = Access::ReadOnly, .meaning = "The alignment that software should give the pointer", .system = system_register(3, 0, 9, 11, 7)};
inline constexpr Register ttbr0{.name = "TTBR0_EL1", .offset = 0x40, .bytes = 8, .meaning = "The core's tables for low addresses", .system = system_register(3, 0, 2, 0, 0)};
inline constexpr Register ttbr1{.name = "TTBR1_EL1", .offset = 0x48, .bytes = 8, .meaning = "The core's tables for high addresses", .system = system_register(3, 0, 2, 0, 1)};
inline constexpr Register tcr{.name = "TCR_EL1", .offset = 0x50, .bytes = 8, .meaning = "The sizes of the pages and of the two halves. These three are sampled at the enable", .system = system_register(3, 0, 2, 0, 2)};
// clang-format on

}  // namespace tracefab::trbe
