// The trace encoder's registers, as the Trace Control Interface 1.0 names them.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "tracefab/formats/riscv/trace_settings.hpp"
#include "tracefab/riscv/control.hpp"

namespace tracefab::riscv {

// trTeControl, besides active, enable and empty
inline constexpr Field inst_tracing{2};
inline constexpr Field inst_mode{4, 3};
inline constexpr Field send_context{9};
inline constexpr Field inst_trigger_enable{11};
inline constexpr Field stall_or_overflow{12};  ///< Cleared by writing 1, and by enabling.
inline constexpr Field stall_enable{13};
inline constexpr Field inhibit_src{15};
inline constexpr Field sync_mode{16, 2};  ///< A SyncMode.
inline constexpr Field sync_max{20, 4};
inline constexpr Field trace_format{24, 3};  ///< A Format.
/// The fields that must not change while the encoder is enabled.
inline constexpr std::uint32_t control_settings =
    mask_of(inst_mode, send_context, inst_trigger_enable, stall_enable, inhibit_src, sync_mode, sync_max, trace_format);

/// Values of inst_mode. E-Trace does the same in both.
inline constexpr std::uint32_t mode_off = 0;
inline constexpr std::uint32_t mode_branches = 3;
inline constexpr std::uint32_t mode_history = 6;

constexpr std::uint64_t sync_period_of(std::uint32_t control) {
    return 16ULL << sync_max.get(control);
}

// trTeImpl
inline constexpr Field protocol_major{16, 4};

// trTeInstFeatures
inline constexpr Field no_address_difference{0};
inline constexpr Field implicit_return_enable{3};
inline constexpr Field implicit_return_mode{6, 2};
inline constexpr Field repeated_history{8};
inline constexpr Field extend_address_msb{10};
inline constexpr Field source_id{16, 12};
inline constexpr Field source_bits{28, 4};
inline constexpr std::uint32_t compares_full_address = 3;  ///< What implicit_return_mode reads as.

// trTeInstFilters, trTeFilter0Control and trTeFilter0MatchInst
inline constexpr Field use_filter0{0};
inline constexpr Field filter_enable{0};
inline constexpr Field filter_match_privilege{1};
inline constexpr Field match_user{0};
inline constexpr Field match_supervisor{1};
inline constexpr Field match_privileges{0, 8};

// trTsControl. The count comes from outside, so the fields that control a counter read as zero.
inline constexpr Field ts_active{0};
inline constexpr Field ts_mode{4, 3};
inline constexpr Field ts_enable{15};
inline constexpr Field ts_width{24, 6};
inline constexpr std::uint32_t ts_external = 1;

// Until trTeControl's `active` is set, the others keep their reset values.
// clang-format off
inline constexpr Register tr_te_control{.name = "trTeControl", .offset = 0x000, .writable = mask_of(active, enable, inst_tracing) | control_settings, .meaning = "Enable, mode, periodic sync and format", .dumped = true};
inline constexpr Register tr_te_impl{.name = "trTeImpl", .offset = 0x004, .access = Access::ReadOnly, .meaning = "Versions of the component and of the chosen format"};
inline constexpr Register tr_te_inst_features{.name = "trTeInstFeatures", .offset = 0x008, .writable = mask_of(no_address_difference, implicit_return_enable, repeated_history, extend_address_msb, source_id, source_bits), .meaning = "Compression, and the source's ID"};
inline constexpr Register tr_te_inst_filters{.name = "trTeInstFilters", .offset = 0x00C, .writable = use_filter0.mask(), .meaning = "Filters in use; with none, everything is traced"};
inline constexpr Register tr_ts_control{.name = "trTsControl", .offset = 0x040, .reset = ts_mode.of(ts_external) | ts_width.mask(), .writable = mask_of(ts_active, ts_enable), .meaning = "Timestamps in messages"};
inline constexpr Register tr_ts_counter_low{.name = "trTsCounterLow", .offset = 0x048, .access = Access::ReadOnly, .meaning = "Low half of the time"};
inline constexpr Register tr_ts_counter_high{.name = "trTsCounterHigh", .offset = 0x04C, .access = Access::ReadOnly, .meaning = "High half of the time"};
inline constexpr Register tr_te_filter0_control{.name = "trTeFilter0Control", .offset = 0x400, .writable = mask_of(filter_enable, filter_match_privilege), .meaning = "What filter 0 compares"};
inline constexpr Register tr_te_filter0_match_inst{.name = "trTeFilter0MatchInst", .offset = 0x404, .writable = match_privileges.mask(), .meaning = "Privileges that filter 0 matches"};
// clang-format on

/// What a decoder must know, from the values that trTeControl, trTeInstFeatures and trTsControl read as.
/// No register tells the depth of the return stack, which is the parameter `return_stack`.
constexpr TraceSettings trace_settings(std::uint32_t control, std::uint32_t features, std::uint32_t ts_control,
                                       std::uint32_t return_stack) {
    const std::uint32_t src_bits = inhibit_src.is_set(control) ? 0 : source_bits.get(features);
    return {.format = static_cast<Format>(trace_format.get(control)),
            .history = inst_mode.get(control) == mode_history,
            .context = send_context.is_set(control),
            .timestamps = ts_active.is_set(ts_control) && ts_enable.is_set(ts_control),
            .implicit_return = implicit_return_enable.is_set(features),
            .repeats = repeated_history.is_set(features),
            .extend_address = extend_address_msb.is_set(features),
            .full_address = no_address_difference.is_set(features),
            .src_bits = src_bits,
            .src_id = Field{source_id.low, std::min(src_bits, source_id.width)}.get(features),
            .return_stack_bits = static_cast<std::uint32_t>(std::countr_zero(return_stack))};
}

}  // namespace tracefab::riscv
