// The numbers of the perf.data format that its writer and reader share.
#pragma once

#include <cstdint>
#include <string_view>

#include "files/perf/records.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab::perf::layout {

inline constexpr std::string_view magic = "PERFILE2";
inline constexpr std::uint64_t file_header_size = 104;
inline constexpr std::uint64_t pipe_header_size = 16;
inline constexpr std::uint64_t section_size = 16;  ///< An offset and a size.
inline constexpr std::uint32_t attribute_size = 128;
inline constexpr std::uint16_t record_header_size = 8;
inline constexpr std::uint16_t auxtrace_record_size = 48;
inline constexpr std::uint64_t mmap2_file_identity_size = 24;

namespace record {
inline constexpr std::uint32_t mmap = 1;
inline constexpr std::uint32_t lost = 2;
inline constexpr std::uint32_t comm = 3;
inline constexpr std::uint32_t exit = 4;
inline constexpr std::uint32_t fork = 7;
inline constexpr std::uint32_t sample = 9;
inline constexpr std::uint32_t mmap2 = 10;
inline constexpr std::uint32_t aux = 11;
inline constexpr std::uint32_t itrace_start = 12;
inline constexpr std::uint32_t lost_samples = 13;
inline constexpr std::uint32_t task_switch = 14;
inline constexpr std::uint32_t cpu_wide_switch = 15;
inline constexpr std::uint32_t hardware_id = 21;
inline constexpr std::uint32_t attribute = 64;
inline constexpr std::uint32_t tracing_data = 66;
inline constexpr std::uint32_t build_id = 67;
inline constexpr std::uint32_t finished_round = 68;
inline constexpr std::uint32_t auxtrace_info = 70;
inline constexpr std::uint32_t auxtrace = 71;
inline constexpr std::uint32_t time_conversion = 79;
inline constexpr std::uint32_t compressed = 81;
inline constexpr std::uint32_t compressed2 = 83;
}  // namespace record

inline constexpr std::string_view kernel_name = "[kernel.kallsyms]";
inline constexpr std::string_view kernel_map_name = "[kernel.kallsyms]_text";
inline constexpr std::string_view vdso_name = "[vdso]";
inline constexpr Field misc_mode{0, 3};
inline constexpr std::uint16_t misc_kernel = 1;
inline constexpr std::uint16_t misc_user = 2;
inline constexpr std::uint16_t misc_comm_exec = 0x2000;
inline constexpr std::uint16_t misc_switch_out = 0x2000;
inline constexpr std::uint16_t misc_mmap_data = 0x2000;
inline constexpr std::uint16_t misc_mmap_build_id = 0x4000;
inline constexpr std::uint16_t misc_build_id_size = 0x8000;
inline constexpr std::uint64_t longest_build_id = 20;
inline constexpr Field protection_read{0};
inline constexpr Field protection_execute{2};
inline constexpr Field map_private{1};
inline constexpr Field aux_truncated{0};
inline constexpr Field aux_overwrite{1};
inline constexpr Field aux_collision{3};
inline constexpr Field aux_unformatted{8};

/// The one word of AUX_OUTPUT_HW_ID, which is bytes: the trace ID, four of the sink, two spare, and the version.
namespace hardware_id {
inline constexpr std::uint64_t spare_size = 2;
inline constexpr Field minor_version{0, 4};
inline constexpr Field major_version{4, 4};
inline constexpr std::uint32_t first_minor_version_with_sink = 1;
}  // namespace hardware_id

namespace sample {
inline constexpr Field ip{0};
inline constexpr Field tid{1};
inline constexpr Field time{2};
inline constexpr Field call_chain{5};
inline constexpr Field id{6};
inline constexpr Field cpu{7};
inline constexpr Field period{8};
inline constexpr Field stream_id{9};
inline constexpr Field identifier{16};

/// In a call chain, what follows is of that context.
inline constexpr auto kernel_marker = static_cast<std::uint64_t>(-128);
inline constexpr auto user_marker = static_cast<std::uint64_t>(-512);
}  // namespace sample

inline std::uint32_t sample_type(const Event& event) {
    return mask_of(sample::ip, sample::tid, sample::identifier) | sample::time.when(event.layout == Layout::PerCpu) |
           sample::cpu.when(event.records_carry_cpu());
}

namespace attribute {
inline constexpr Field disabled{0};
inline constexpr Field exclude_user{4};
inline constexpr Field exclude_kernel{5};
inline constexpr Field exclude_hypervisor{6};
inline constexpr Field frequency{10};
inline constexpr Field sample_id_all{18};
inline constexpr std::uint64_t aux_action_offset = 116;
inline constexpr std::uint32_t hardware_type = 0;
inline constexpr std::uint32_t first_dynamic_type = 6;  ///< The kernel numbers other PMUs from here on.
}  // namespace attribute

namespace feature {
inline constexpr Field build_ids{2};
inline constexpr Field cpu_count{7};
inline constexpr Field event_description{12};
inline constexpr Field auxtrace_index{18};
inline constexpr unsigned simpleperf_meta_info = 129;
inline constexpr unsigned count = 256;
}  // namespace feature

inline constexpr std::uint32_t auxtrace_cs_etm = 3;
/// The next number that was free when RISC-V trace was proposed for perf. No release has it.
inline constexpr std::uint32_t auxtrace_rvtrace = 8;
inline constexpr std::uint64_t cs_etm_version = 1;
inline constexpr std::uint64_t newest_cs_etm_version = 2;  ///< It lets the kernel choose trace IDs.
inline constexpr std::uint64_t etm3_magic = 0x3030303030303030;
inline constexpr std::uint64_t etm4_magic = 0x4040404040404040;
inline constexpr std::uint64_t etm4_register_count = 7;
inline constexpr std::uint64_t ete_magic = 0x5050505050505050;  ///< It has one register more.
inline constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;
inline constexpr unsigned largest_time_shift = 31;

}  // namespace tracefab::perf::layout
