// The registers of a SoC-400 trace port interface unit.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::tpiu {

inline constexpr std::uint32_t part = 0x912;
inline constexpr std::uint32_t device_type = 0x11;
inline constexpr std::uint32_t device_id = 0xA0;
inline constexpr unsigned widest_port = 32;

/// The bit of SPSR and CPSR that stands for a port of `width` pins.
constexpr std::uint32_t port_size(unsigned width) {
    return Field{width - 1}.mask();
}

/// Fields of STMR, TCVR and TMR.
inline constexpr Field multipliers{0, 5};
inline constexpr Field has_8_bit_counter{8};
inline constexpr Field triggered{16};
inline constexpr Field trigger_counter_running{17};
inline constexpr Field trigger_count{0, 8};

/// Fields of STPMR, CTPMR and TPRCR.
inline constexpr Field walking_ones{0};
inline constexpr Field walking_zeros{1};
inline constexpr Field pattern_aa55{2};
inline constexpr Field patterns{0, 4};
inline constexpr Field timed_pattern{16};
inline constexpr Field continuous_pattern{17};
inline constexpr Field pattern_cycles{0, 8};

/// Fields of FFSR.
inline constexpr Field flush_in_progress{0};  ///< FlInProg
inline constexpr Field formatter_stopped{1};  ///< FtStopped
inline constexpr Field has_tracectl{2};       ///< TCPresent

/// Fields of FFCR.
inline constexpr Field enable_formatting{0};   ///< EnFTC
inline constexpr Field enable_continuous{1};   ///< EnFCont
inline constexpr Field flush_on_flush_in{4};   ///< FOnFlIn
inline constexpr Field flush_on_trigger{5};    ///< FOnTrig
inline constexpr Field flush_manually{6};      ///< FOnMan
inline constexpr Field mark_trigger_in{8};     ///< TrigIn
inline constexpr Field mark_trigger_event{9};  ///< TrigEvt
inline constexpr Field mark_flush{10};         ///< TrigFl
inline constexpr Field stop_on_flush{12};      ///< StopFl
inline constexpr Field stop_on_trigger{13};    ///< StopTrig

inline constexpr Field sync_period{0, 12};  ///< Of FSCR, in frames.
inline constexpr Field external_pins{0, 8};

inline constexpr std::uint32_t pattern_bits = mask_of(patterns, timed_pattern, continuous_pattern);
inline constexpr std::uint32_t stored_ffcr_bits =
    mask_of(enable_formatting, enable_continuous, flush_on_flush_in, flush_on_trigger, mark_trigger_in,
            mark_trigger_event, mark_flush, stop_on_flush, stop_on_trigger);

// clang-format off
inline constexpr Register spsr{.name = "SPSR", .offset = 0x000, .access = Access::ReadOnly, .meaning = "Supported port sizes; bit n is n + 1 pins"};
inline constexpr Register cpsr{.name = "CPSR", .offset = 0x004, .reset = port_size(1), .writable = 0, .meaning = "Current port size; takes one supported bit, and ignores anything else", .dumped = true};
inline constexpr Register stmr{.name = "STMR", .offset = 0x100, .access = Access::ReadOnly, .reset = mask_of(multipliers, has_8_bit_counter), .meaning = "Supported trigger modes, and the state of the trigger counter"};
inline constexpr Register tcvr{.name = "TCVR", .offset = 0x104, .writable = trigger_count.mask(), .meaning = "32-bit words between a trigger and its event"};
inline constexpr Register tmr{.name = "TMR", .offset = 0x108, .writable = multipliers.mask(), .meaning = "Multiplies TCVR by 2, 4, 16, 256 and 65536"};
inline constexpr Register stpmr{.name = "STPMR", .offset = 0x200, .access = Access::ReadOnly, .reset = pattern_bits, .meaning = "Supported test patterns and modes"};
inline constexpr Register ctpmr{.name = "CTPMR", .offset = 0x204, .writable = pattern_bits, .meaning = "Current test patterns and mode"};
inline constexpr Register tprcr{.name = "TPRCR", .offset = 0x208, .writable = pattern_cycles.mask(), .meaning = "Port cycles for which each test pattern runs"};
inline constexpr Register ffsr{.name = "FFSR", .offset = 0x300, .access = Access::ReadOnly, .reset = has_tracectl.mask(), .meaning = "Formatter and flush status", .dumped = true};
inline constexpr Register ffcr{.name = "FFCR", .offset = 0x304, .writable = stored_ffcr_bits, .meaning = "Formatter and flush control", .dumped = true};
inline constexpr Register fscr{.name = "FSCR", .offset = 0x308, .reset = 0x40, .writable = sync_period.mask(), .meaning = "Most frames between full syncs; 0 for no limit"};
inline constexpr Register extctl_in{.name = "EXTCTL_IN", .offset = 0x400, .access = Access::ReadOnly, .meaning = "External control inputs; tied low"};
inline constexpr Register extctl_out{.name = "EXTCTL_OUT", .offset = 0x404, .writable = external_pins.mask(), .meaning = "External control outputs; stored only"};
// clang-format on

}  // namespace tracefab::tpiu
