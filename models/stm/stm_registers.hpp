// The registers of an STM-500.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::stm {

inline constexpr std::uint32_t part = 0x963;
inline constexpr std::uint32_t device_type = 0x63;
inline constexpr std::uint32_t architecture = 0x47710A63;
/// Of an address at the stimulus socket: who made the store.
inline constexpr Field initiator{24, 6};
inline constexpr std::uint32_t non_secure_masters = 0x40;

// A selector picks numbers by their high bits: its lowest set bit marks where those end. Zero picks all.
// STMSPSCR
inline constexpr Field selects_triggers{0};
inline constexpr Field selects_enables{1};
inline constexpr Field group_selector{20, 12};
inline constexpr unsigned ports_in_group = 32;
// STMSPMSCR and STMSPMOVERRIDER
inline constexpr Field selects_masters{0};
inline constexpr Field master_selector{15, 8};
// STMSPOVERRIDER
inline constexpr Field forces_guaranteed{0};
inline constexpr Field forces_invariant{1};
inline constexpr Field forces_timestamps{2};
inline constexpr Field port_selector{15, 17};
// STMSPTRIGCSR
inline constexpr Field atb_trigger_on_match{3};
inline constexpr Field atb_trigger_on_store{4};
// STMTCSR
inline constexpr Field enable{0};
inline constexpr Field timestamps{1};
inline constexpr Field syncs{2};
inline constexpr Field compresses{5};
inline constexpr Field trace_id{16, 7};
inline constexpr Field busy{23};
// STMTSSTIMR
inline constexpr Field force_timestamp{0};
// STMSYNCR
inline constexpr Field sync_bytes{0, 12};
inline constexpr Field sync_exponent{7, 5};
inline constexpr Field sync_is_power{12};
// STMAUXCR
inline constexpr Field auto_flush{0};
// STMFEAT2R and DEVID
inline constexpr Field takes_64_bits{12, 4};
inline constexpr Field port_count{0, 17};

// clang-format off
inline constexpr Register heer{.name = "STMHEER", .offset = 0xD00, .meaning = "Enables of hardware events; only stored"};
inline constexpr Register heter{.name = "STMHETER", .offset = 0xD20, .meaning = "Triggers on hardware events; only stored"};
inline constexpr Register hebsr{.name = "STMHEBSR", .offset = 0xD60, .writable = 1, .meaning = "Bank of hardware events; only stored"};
inline constexpr Register hemcr{.name = "STMHEMCR", .offset = 0xD64, .meaning = "Control of hardware events; only stored"};
inline constexpr Register sper{.name = "STMSPER", .offset = 0xE00, .meaning = "Enables ports, by their number modulo 32", .dumped = true};
inline constexpr Register spter{.name = "STMSPTER", .offset = 0xE20, .meaning = "Ports whose stores are also triggers"};
inline constexpr Register spscr{.name = "STMSPSCR", .offset = 0xE60, .writable = mask_of(selects_triggers, selects_enables, group_selector), .meaning = "Limits those two to some groups of 32 ports"};
inline constexpr Register spmscr{.name = "STMSPMSCR", .offset = 0xE64, .writable = mask_of(selects_masters, master_selector), .meaning = "Limits them to some masters"};
inline constexpr Register spoverrider{.name = "STMSPOVERRIDER", .offset = 0xE68, .writable = mask_of(forces_guaranteed, forces_invariant, forces_timestamps, port_selector), .meaning = "Makes some ports' stores guaranteed, invariant or timestamped"};
inline constexpr Register spmoverrider{.name = "STMSPMOVERRIDER", .offset = 0xE6C, .writable = mask_of(selects_masters, master_selector), .meaning = "Limits that to some masters"};
inline constexpr Register sptrigcsr{.name = "STMSPTRIGCSR", .offset = 0xE70, .writable = mask_of(atb_trigger_on_match, atb_trigger_on_store), .meaning = "Which triggers also go out on the ATB"};
inline constexpr Register tcsr{.name = "STMTCSR", .offset = 0xE80, .writable = mask_of(enable, timestamps, compresses, trace_id), .meaning = "Enable, timestamps, compression, trace ID and busy", .dumped = true};
inline constexpr Register tsstimr{.name = "STMTSSTIMR", .offset = 0xE84, .access = Access::WriteOnly, .writable = 0, .meaning = "Gives the next message a timestamp"};
inline constexpr Register tsfreqr{.name = "STMTSFREQR", .offset = 0xE8C, .meaning = "The frequency for FREQ packets; with zero there are none"};
inline constexpr Register syncr{.name = "STMSYNCR", .offset = 0xE90, .writable = mask_of(sync_bytes, sync_is_power), .meaning = "Bytes between syncs; zero for none"};
inline constexpr Register auxcr{.name = "STMAUXCR", .offset = 0xE94, .writable = auto_flush.mask(), .meaning = "Pads each message to a whole word, so that none stays inside"};
inline constexpr Register feat1r{.name = "STMFEAT1R", .offset = 0xEA0, .access = Access::ReadOnly, .reset = 0x006587D1, .meaning = "Features: STPv2, timestamps, syncs and triggers"};
inline constexpr Register feat2r{.name = "STMFEAT2R", .offset = 0xEA4, .access = Access::ReadOnly, .reset = 0x000114F2, .meaning = "Features: extended ports, both kinds of store, 64 bits"};
inline constexpr Register feat3r{.name = "STMFEAT3R", .offset = 0xEA8, .access = Access::ReadOnly, .reset = 0x7F, .meaning = "The number of masters, less one"};
// clang-format on

}  // namespace tracefab::stm
