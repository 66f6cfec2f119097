// The programmers' model of the Trace Memory Controller, as ETB, ETF and ETR.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::tmc {

enum class Mode : std::uint8_t { Circular, SoftwareFifo, HardwareFifo };
enum class Configuration : std::uint8_t { Etb, Etr, Etf };
enum class Generation : std::uint8_t { Soc400, Soc600 };

inline constexpr std::uint32_t soc400_part = 0x961;
inline constexpr std::uint32_t soc600_etr_part = 0x9E8;

/// Sizes and levels count words of this many bytes.
inline constexpr std::uint32_t word_size = 4;
/// What RRD gives when it has nothing to give.
inline constexpr std::uint32_t no_data = 0xFFFFFFFF;

inline constexpr Field size_words{0, 31};
inline constexpr Field address_high{0, 8};
inline constexpr Field capture_enable{0};
inline constexpr Field mode_bits{0, 2};
inline constexpr Field stall_on_stop{4};  ///< SoC-600.
inline constexpr Field sync_period{0, 5};

inline constexpr Field full{0};
inline constexpr Field triggered{1};
inline constexpr Field ready{2};
inline constexpr Field formatter_empty{3};
inline constexpr Field empty{4};
inline constexpr Field memory_error{5};

inline constexpr Field flush_in_progress{0};
inline constexpr Field formatter_stopped{1};

inline constexpr Field enable_formatting{0};
inline constexpr Field enable_trigger_insertion{1};
inline constexpr Field flush_on_flush_in{4};
inline constexpr Field flush_on_trigger_event{5};
inline constexpr Field flush_manual{6};
inline constexpr Field trigger_on_trigger_in{8};
inline constexpr Field trigger_on_trigger_event{9};
inline constexpr Field trigger_on_flush{10};
inline constexpr Field stop_on_flush{12};
inline constexpr Field stop_on_trigger_event{13};
inline constexpr Field drain_buffer{14};

inline constexpr Field axi_privileged{0};
inline constexpr Field axi_non_secure{1};
inline constexpr Field axi_cache{2, 4};
inline constexpr Field axi_scatter_gather{7};
inline constexpr Field axi_longest_burst{8, 4};  ///< Less one.
inline constexpr Field axi_read_cache{16, 4};    ///< SoC-600.

inline constexpr Field id_configuration{6, 2};
inline constexpr Field id_memory_width{8, 3};   ///< log2 of the bytes.
inline constexpr Field id_write_buffer{11, 3};  ///< log2 of the entries.
inline constexpr Field id_address_width_valid{16};
inline constexpr Field id_address_width{17, 7};
inline constexpr Field id_no_scatter_gather{24};

// clang-format off
inline constexpr Register rsz{.name = "RSZ", .offset = 0x004, .writable = size_words.mask(), .meaning = "Buffer size in 32-bit words; writable in an ETR", .dumped = true};
inline constexpr Register sts{.name = "STS", .offset = 0x00C, .access = Access::ReadOnly, .meaning = "Full, Triggered, TMCReady, FtEmpty, Empty, MemErr", .dumped = true};
inline constexpr Register rrd{.name = "RRD", .offset = 0x010, .access = Access::ReadOnly, .meaning = "Pops 32 bits at RRP; all ones if there are none"};
inline constexpr Register rrp{.name = "RRP", .offset = 0x014, .meaning = "Address of the next read", .dumped = true};
inline constexpr Register rwp{.name = "RWP", .offset = 0x018, .meaning = "Address of the next write", .dumped = true};
inline constexpr Register trg{.name = "TRG", .offset = 0x01C, .meaning = "Words stored between a trigger and its event, less one; cleared when TMCReady rises"};
inline constexpr Register ctl{.name = "CTL", .offset = 0x020, .writable = capture_enable.mask(), .meaning = "TraceCaptEn", .dumped = true};
inline constexpr Register rwd{.name = "RWD", .offset = 0x024, .access = Access::WriteOnly, .meaning = "Test write at RWP, while disabled"};
inline constexpr Register mode{.name = "MODE", .offset = 0x028, .writable = mode_bits.mask(), .meaning = "0 circular, 1 software FIFO, 2 hardware FIFO", .dumped = true};
inline constexpr Register lbuflevel{.name = "LBUFLEVEL", .offset = 0x02C, .access = Access::ReadOnly, .meaning = "Peak fill in words since it was last read"};
inline constexpr Register cbuflevel{.name = "CBUFLEVEL", .offset = 0x030, .access = Access::ReadOnly, .meaning = "Fill in words", .dumped = true};
inline constexpr Register bufwm{.name = "BUFWM", .offset = 0x034, .meaning = "FIFO modes: Full when no more than this many words are free"};
inline constexpr Register rrphi{.name = "RRPHI", .offset = 0x038, .meaning = "Upper bits of RRP", .dumped = true};
inline constexpr Register rwphi{.name = "RWPHI", .offset = 0x03C, .meaning = "Upper bits of RWP", .dumped = true};
inline constexpr Register axictl{.name = "AXICTL", .offset = 0x110, .writable = mask_of(axi_privileged, axi_non_secure, axi_cache, axi_scatter_gather, axi_longest_burst), .meaning = "Longest burst and scatter-gather mode; protection and cache attributes are stored only", .dumped = true};
inline constexpr Register dbalo{.name = "DBALO", .offset = 0x118, .meaning = "Base of the buffer, or its table's first entry", .dumped = true};
inline constexpr Register dbahi{.name = "DBAHI", .offset = 0x11C, .writable = address_high.mask(), .meaning = "Its upper bits", .dumped = true};
inline constexpr Register ffsr{.name = "FFSR", .offset = 0x300, .access = Access::ReadOnly, .meaning = "FlInProg, FtStopped", .dumped = true};
inline constexpr Register ffcr{.name = "FFCR", .offset = 0x304, .writable = mask_of(enable_formatting, enable_trigger_insertion, flush_on_flush_in, flush_on_trigger_event, trigger_on_trigger_in, trigger_on_trigger_event, trigger_on_flush, stop_on_flush, stop_on_trigger_event), .meaning = "Formatter, flush, trigger and stop control", .dumped = true};
inline constexpr Register pscr{.name = "PSCR", .offset = 0x308, .writable = sync_period.mask(), .meaning = "A sync request every 2^n stored bytes; 0 for none"};
// clang-format on

}  // namespace tracefab::tmc
