// The parameters of the Linux model, which users reach as rvtrace.NAME, driver.NAME, os.NAME and tool.NAME.
#pragma once

#include <array>
#include <cstdint>

#include "machine/records/sample_tally.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/formats/riscv/trace_settings.hpp"

namespace tracefab::os {

/// How long `bytes` take at a cost for each MiB.
constexpr Time time_for(std::uint64_t bytes, Time per_mebibyte) {
    return Time{per_mebibyte.count() / kibibyte * bytes / kibibyte};
}

/// What the RISC-V driver asks of an encoder, also as terms of an rvtrace event. The defaults are those of the K3's
/// driver.
struct RvtraceParams {
    enum class Mode : std::uint8_t { Branch, History };

    riscv::Format format = riscv::Format::NTrace;
    Mode mode = Mode::History;
    riscv::SyncMode sync_mode = riscv::SyncMode::Clocks;
    std::uint32_t sync_max = 6;
    std::uint32_t src_bits = 12;
    bool context = true;
    bool timestamps = false;
    bool implicit_return = false;
    bool repeats = false;
    bool extend_address = false;
    bool full_address = false;
    bool stall = false;

    static ParameterTable<RvtraceParams> table();
};

struct DriverParams {
    enum class Stall : std::uint8_t { Off, Level0, Level1, Level2, Level3 };
    enum class Version : std::uint8_t { Linux61, Linux612, Linux73 };
    enum class SinkRelease : std::uint8_t { Linux, Atomic };
    enum class PauseRestart : std::uint8_t { Linux, DisableFirst };
    enum class TraceIds : std::uint8_t { Auto, Legacy, Dynamic, PerSink };
    enum class EtrBuffer : std::uint8_t { Auto, Flat, ScatterGather, Catu };
    enum class PmSave : std::uint8_t { Firmware, Never, Always };

    static constexpr std::array<std::string_view, 4> etr_buffer_names{"auto", "flat", "sg", "catu"};

    std::uint32_t poll_count = 100;
    Time poll_delay = microseconds(1);
    Time copy_time = microseconds(625);
    Stall etm_stall = Stall::Off;
    std::uint32_t etm_sync_period = 4096;
    bool dynamic_debug = true;
    Version version = Version::Linux61;
    EtrBuffer etr_buffer = EtrBuffer::Auto;
    SinkRelease sink_release = SinkRelease::Linux;
    PauseRestart pause_restart = PauseRestart::Linux;
    TraceIds trace_ids = TraceIds::Auto;
    bool debug_print = false;
    std::uint32_t strobe_window = 5000;
    std::uint32_t strobe_period = 10'000;
    bool lose_strobing = false;
    bool cached_buffer = true;
    Time uncached_copy_time = microseconds(2025);
    bool direct = false;
    bool cap_direct = true;
    bool trbe_workarounds = true;
    Time worker_time = microseconds(5);
    PmSave pm_save = PmSave::Firmware;
    RvtraceParams rvtrace;  ///< Has a table of its own.

    /// Never Auto.
    TraceIds id_scheme() const {
        const TraceIds of_version = version == Version::Linux61 ? TraceIds::Legacy : TraceIds::PerSink;
        return trace_ids == TraceIds::Auto ? of_version : trace_ids;
    }

    static ParameterTable<DriverParams> table();
};

struct OsParams {
    CpuId cpu{0};
    Time trap_time = nanoseconds(500);
    Time cross_call_time = microseconds(2);
    std::uint64_t page_size = 4 * kibibyte;
    Time hang_patience = milliseconds(10);
    std::uint64_t cpu_mask = 0;
    std::uint32_t cpu_stride = 1;
    Time time_slice = milliseconds(4);
    Time tick;
    Time migrate_every;
    Time fork_time = microseconds(20);
    Time exec_time = microseconds(100);
    std::uint32_t console_baud = 0;
    bool pid_in_contextidr = true;
    bool vhe = false;
    bool new_pid_at_exec = false;
    bool kernel_in_sysfs = true;
    Time sample_time = microseconds(2);
    bool throttle_samples = true;
    CallChainRule callchain = CallChainRule::PcFrames;
    Time idle_power_down = Time::never();

    static ParameterTable<OsParams> table();
};

struct ToolParams {
    enum class SnapshotCopy : std::uint8_t { New, Old, Modulo };

    Time latency = microseconds(50);
    Time copy_time = milliseconds(1);
    Time signal_time = microseconds(10);
    SnapshotCopy snapshot_copy = SnapshotCopy::Modulo;
    std::uint64_t cpu_mask = 0;

    static ParameterTable<ToolParams> table();
};

}  // namespace tracefab::os
