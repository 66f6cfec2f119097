// The programmers' model of the ETMv4.0 in a Cortex-A53, A57 or A72.
#pragma once

#include "tracefab/base/registers/register.hpp"

namespace tracefab::etm4 {

inline constexpr Field enable{0};
inline constexpr Field status_idle{0};
inline constexpr Field status_stable{1};

inline constexpr Field config_reads_one{0};
inline constexpr Field branch_broadcast{3};
inline constexpr Field cycle_counting{4};
inline constexpr Field trace_context_id{6};
inline constexpr Field trace_vmid{7};
inline constexpr Field timestamping{11};
inline constexpr Field vmid_option{15};  ///< From ETMv4.1 on: CONTEXTIDR_EL2 stands for the VMID.
inline constexpr Field return_stack{12};

inline constexpr Field stall_level{2, 2};
inline constexpr Field instruction_stall{8};
inline constexpr Field sync_period{0, 5};
inline constexpr Field cycle_threshold{0, 12};
inline constexpr Field broadcast_ranges{0, 8};
inline constexpr Field broadcast_includes{8};
inline constexpr Field trace_id{0, 7};

/// An event selector: a byte of TRCTSCTLR, TRCVICTLR, TRCCNTCTLRn, TRCEVENTCTL0R or a sequencer's register.
inline constexpr Field event{0, 8};
inline constexpr Field event_resource{0, 5};
inline constexpr Field event_pair{0, 4};
inline constexpr Field event_is_pair{7};
inline constexpr std::uint32_t event_never = 0;
inline constexpr std::uint32_t event_always = 1;

inline constexpr Field events_traced{0, 4};
inline constexpr Field event_triggers_atb{11};

inline constexpr Field view_started{9};
inline constexpr Field exclude_secure_levels{16, 4};
inline constexpr Field exclude_el0{20};
inline constexpr Field exclude_el1{21};
inline constexpr Field exclude_el2{22};
inline constexpr Field included_ranges{0, 8};
inline constexpr Field excluded_ranges{16, 8};
inline constexpr Field start_comparators{0, 16};
inline constexpr Field stop_comparators{16, 16};

inline constexpr Field sequencer_forward{0, 8};
inline constexpr Field sequencer_backward{8, 8};
inline constexpr Field sequencer_state{0, 2};

inline constexpr Field counter_value{0, 16};
inline constexpr Field counter_reload_event{8, 8};
inline constexpr Field counter_reloads_itself{16};
inline constexpr Field counter_chained{17};

inline constexpr Field resource_select{0, 16};
inline constexpr Field resource_group{16, 4};
inline constexpr Field resource_inverted{20};
inline constexpr Field resource_pair_inverted{21};
inline constexpr std::uint32_t group_external_inputs = 0;
inline constexpr std::uint32_t group_counters = 2;
inline constexpr std::uint32_t group_single_shots = 3;
inline constexpr std::uint32_t group_addresses = 4;
inline constexpr std::uint32_t group_ranges = 5;
inline constexpr std::uint32_t group_context_ids = 6;
inline constexpr std::uint32_t group_vmids = 7;
inline constexpr Field selected_input{0, 8};  ///< A byte of TRCEXTINSELR.
inline constexpr Field selected_counter{0};
inline constexpr Field selected_states{4, 4};

inline constexpr Field shot_addresses{0, 16};
inline constexpr Field shot_ranges{16, 8};
inline constexpr Field shot_rearms{24};
inline constexpr Field shot_sees_instructions{0};
inline constexpr Field shot_fired{31};

inline constexpr Field compare_data{0, 2};
inline constexpr Field compare_context_id{2};
inline constexpr Field compare_vmid{3};
inline constexpr Field compare_not_el0{12};
inline constexpr Field compare_not_el1{13};
inline constexpr Field compare_not_el2{14};
inline constexpr Field ignored_byte{0};

inline constexpr Field os_lock_key{0};
inline constexpr Field os_locked{1};
inline constexpr Field os_lock_exists{3};
inline constexpr Field keep_powered{3};
inline constexpr Field powered{0};
inline constexpr Field power_was_lost{1};
inline constexpr Field status_os_locked{5};

inline constexpr Field id0_timestamp_markers{23};
inline constexpr Field id1_revision{0, 4};
inline constexpr Field id1_minor_version{4, 4};
inline constexpr Field id1_major_version{8, 4};
inline constexpr std::uint32_t version_of_ete = 0xF;  ///< Its own is in DEVARCH.
inline constexpr Field id2_vmid_size{10, 5};
inline constexpr Field id2_vmid_option{29};
inline constexpr Field id2_vmid_always_el2{30};
inline constexpr Field id2_waits_are_waypoints{31};
inline constexpr Field id3_least_threshold{0, 12};
inline constexpr Field id3_secure_levels{16, 4};
inline constexpr Field id3_stall_control{26};
inline constexpr Field id3_system_stall{27};
inline constexpr Field id5_external_inputs{0, 9};
inline constexpr Field devarch_revision{16, 4};

// clang-format off
inline constexpr Register prgctlr{.name = "TRCPRGCTLR", .offset = 0x004, .writable = enable.mask(), .meaning = "Enable. The other registers are sampled when it rises", .dumped = true};
inline constexpr Register statr{.name = "TRCSTATR", .offset = 0x00C, .access = Access::ReadOnly, .meaning = "PMSTABLE once disabled; IDLE once the FIFO is empty too", .dumped = true};
inline constexpr Register configr{.name = "TRCCONFIGR", .offset = 0x010, .reset = config_reads_one.mask(), .writable = mask_of(branch_broadcast, cycle_counting, trace_context_id, trace_vmid, timestamping, return_stack), .meaning = "Optional kinds of trace"};
inline constexpr Register auxctlr{.name = "TRCAUXCTLR", .offset = 0x018, .meaning = "Stored only: its bits are each core's own"};
inline constexpr Register eventctl0r{.name = "TRCEVENTCTL0R", .offset = 0x020, .meaning = "The selectors of four events, which drive the external outputs"};
inline constexpr Register eventctl1r{.name = "TRCEVENTCTL1R", .offset = 0x024, .meaning = "Which of them make a packet, and whether the first makes an ATB trigger"};
inline constexpr Register stallctlr{.name = "TRCSTALLCTLR", .offset = 0x02C, .writable = mask_of(stall_level, instruction_stall), .meaning = "Stalls the CPU when the FIFO fills; Cortex-A53 only"};
inline constexpr Register tsctlr{.name = "TRCTSCTLR", .offset = 0x030, .writable = event.mask(), .meaning = "The event that requests a timestamp"};
inline constexpr Register syncpr{.name = "TRCSYNCPR", .offset = 0x034, .writable = sync_period.mask(), .meaning = "A sync every 2^n bytes; 0 for none"};
inline constexpr Register ccctlr{.name = "TRCCCCTLR", .offset = 0x038, .writable = cycle_threshold.mask(), .meaning = "The least count that a cycle-count packet reports"};
inline constexpr Register bbctlr{.name = "TRCBBCTLR", .offset = 0x03C, .meaning = "The ranges inside or outside which branches are broadcast"};
inline constexpr Register traceidr{.name = "TRCTRACEIDR", .offset = 0x040, .writable = trace_id.mask(), .meaning = "The ID on ATB"};
inline constexpr Register victlr{.name = "TRCVICTLR", .offset = 0x080, .meaning = "Which instructions are traced: event, start state and exception levels"};
inline constexpr Register viiectlr{.name = "TRCVIIECTLR", .offset = 0x084, .meaning = "The ranges to include and to exclude"};
inline constexpr Register vissctlr{.name = "TRCVISSCTLR", .offset = 0x088, .meaning = "The comparators that start and stop the trace"};
inline constexpr Register seqevr{.name = "TRCSEQEVR", .offset = 0x100, .count = 3, .meaning = "The events that move the sequencer between two states"};
inline constexpr Register seqrstevr{.name = "TRCSEQRSTEVR", .offset = 0x118, .meaning = "The event that resets the sequencer"};
inline constexpr Register seqstr{.name = "TRCSEQSTR", .offset = 0x11C, .writable = sequencer_state.mask(), .meaning = "The sequencer's state"};
inline constexpr Register extinselr{.name = "TRCEXTINSELR", .offset = 0x120, .meaning = "Selects four external inputs: 0 to 3 are the CTI's, and the others are always 0"};
inline constexpr Register cntrldvr{.name = "TRCCNTRLDVR", .offset = 0x140, .writable = counter_value.mask(), .count = 2, .meaning = "Counter reload values"};
inline constexpr Register cntctlr{.name = "TRCCNTCTLR", .offset = 0x150, .count = 2, .meaning = "Counter control"};
inline constexpr Register cntvr{.name = "TRCCNTVR", .offset = 0x160, .writable = counter_value.mask(), .count = 2, .meaning = "Counter values"};
inline constexpr Register idr_speculation{.name = "TRCIDR", .offset = 0x180, .access = Access::ReadOnly, .first = 8, .count = 6, .meaning = "The first is the depth of speculation"};
inline constexpr Register idr{.name = "TRCIDR", .offset = 0x1E0, .access = Access::ReadOnly, .count = 8, .meaning = "Features of the core's ETM"};
inline constexpr Register rsctlr{.name = "TRCRSCTLR", .offset = 0x208, .first = 2, .count = 14, .meaning = "Resource selectors"};
inline constexpr Register ssccr0{.name = "TRCSSCCR0", .offset = 0x280, .meaning = "The comparators that fire the single shot"};
inline constexpr Register sscsr0{.name = "TRCSSCSR0", .offset = 0x2A0, .reset = shot_sees_instructions.mask(), .writable = shot_fired.mask(), .meaning = "Whether it has fired"};
inline constexpr Register oslar{.name = "TRCOSLAR", .offset = 0x300, .access = Access::WriteOnly, .reset = os_lock_key.mask(), .writable = os_lock_key.mask(), .meaning = "The OS lock, which stops trace while it is set"};
inline constexpr Register oslsr{.name = "TRCOSLSR", .offset = 0x304, .access = Access::ReadOnly, .meaning = "OS lock status"};
inline constexpr Register pdcr{.name = "TRCPDCR", .offset = 0x310, .writable = keep_powered.mask(), .meaning = "Asks for power while the core sleeps"};
inline constexpr Register pdsr{.name = "TRCPDSR", .offset = 0x314, .access = Access::ReadOnly, .meaning = "Whether it has power, whether it has lost it since the last read, and the OS lock", .dumped = true};
inline constexpr Register acvr{.name = "TRCACVR", .offset = 0x400, .count = 8, .bytes = 8, .meaning = "Address comparators"};
inline constexpr Register acatr{.name = "TRCACATR", .offset = 0x480, .count = 8, .bytes = 8, .meaning = "Their attributes"};
inline constexpr Register cidcvr0{.name = "TRCCIDCVR0", .offset = 0x600, .bytes = 8, .meaning = "Context ID comparator"};
inline constexpr Register vmidcvr0{.name = "TRCVMIDCVR0", .offset = 0x640, .bytes = 8, .meaning = "VMID comparator"};
inline constexpr Register cidcctlr0{.name = "TRCCIDCCTLR0", .offset = 0x680, .meaning = "Context ID byte mask"};
inline constexpr Register vmidcctlr0{.name = "TRCVMIDCCTLR0", .offset = 0x688, .meaning = "VMID byte mask"};
// clang-format on

}  // namespace tracefab::etm4
