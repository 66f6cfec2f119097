// The programmers' model of the first-generation Embedded Trace Buffer (DDI0314), which Linux calls etb10.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::etb10 {

inline constexpr std::uint32_t part = 0x907;

/// The depth and both pointers count words of this many bytes.
inline constexpr std::uint32_t word_size = 4;
/// What RRD gives during capture.
inline constexpr std::uint32_t no_data = 0xFFFFFFFF;

inline constexpr Field capture_enable{0};

inline constexpr Field full{0};
inline constexpr Field triggered{1};
inline constexpr Field acquisition_complete{2};
inline constexpr Field formatter_empty{3};

inline constexpr Field flush_in_progress{0};
inline constexpr Field formatter_stopped{1};

inline constexpr Field enable_formatting{0};
inline constexpr Field continuous_formatting{1};  ///< Formats, and embeds triggers.
inline constexpr Field flush_on_flush_in{4};
inline constexpr Field flush_on_trigger_event{5};
inline constexpr Field flush_manual{6};
inline constexpr Field trigger_on_trigger_in{8};
inline constexpr Field trigger_on_trigger_event{9};
inline constexpr Field trigger_on_flush{10};
inline constexpr Field stop_on_flush{12};
inline constexpr Field stop_on_trigger_event{13};

// clang-format off
inline constexpr Register rdp{.name = "RDP", .offset = 0x004, .access = Access::ReadOnly, .meaning = "Depth of the RAM in 32-bit words", .dumped = true};
inline constexpr Register sts{.name = "STS", .offset = 0x00C, .access = Access::ReadOnly, .meaning = "Full, Triggered, AcqComp, FtEmpty", .dumped = true};
inline constexpr Register rrd{.name = "RRD", .offset = 0x010, .access = Access::ReadOnly, .meaning = "Reads the word at RRP and moves RRP on; all ones during capture"};
inline constexpr Register rrp{.name = "RRP", .offset = 0x014, .meaning = "Number of the next word to read", .dumped = true};
inline constexpr Register rwp{.name = "RWP", .offset = 0x018, .meaning = "Number of the next word to write", .dumped = true};
inline constexpr Register trg{.name = "TRG", .offset = 0x01C, .meaning = "Words stored between a trigger and its event, less one"};
inline constexpr Register ctl{.name = "CTL", .offset = 0x020, .writable = capture_enable.mask(), .meaning = "TraceCaptEn", .dumped = true};
inline constexpr Register rwd{.name = "RWD", .offset = 0x024, .access = Access::WriteOnly, .meaning = "Writes the word at RWP and moves RWP on, unless capturing"};
inline constexpr Register ffsr{.name = "FFSR", .offset = 0x300, .access = Access::ReadOnly, .meaning = "FlInProg, FtStopped", .dumped = true};
inline constexpr Register ffcr{.name = "FFCR", .offset = 0x304, .writable = mask_of(enable_formatting, continuous_formatting, flush_on_flush_in, flush_on_trigger_event, trigger_on_trigger_in, trigger_on_trigger_event, trigger_on_flush, stop_on_flush, stop_on_trigger_event), .meaning = "Formatter, flush, trigger and stop control", .dumped = true};
// clang-format on

}  // namespace tracefab::etb10
