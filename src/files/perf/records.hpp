// What a perf.data file of CoreSight trace and samples holds, as plain records.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "files/trace_source.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::perf {

/// Of every record, and of the trace that follows an Auxtrace.
inline constexpr std::uint64_t record_alignment = 8;

/// What perf writes as -1.
inline constexpr CpuId any_cpu{0xFFFFFFFF};
inline constexpr TaskId any_task{0xFFFFFFFF};

enum class Layout : std::uint8_t {
    PerThread,  ///< One AUX ring for each thread. Records carry neither CPU nor time.
    PerCpu,     ///< One AUX ring for each CPU.
};

/// Tells one AUX ring of a recording from the others.
constexpr std::uint32_t ring_of(Layout layout, TaskId tid, CpuId cpu) {
    return layout == Layout::PerCpu ? raw(cpu) : raw(tid);
}

/// A counter whose overflows are sampled.
struct SampledEvent {
    enum class Counts : std::uint8_t { Cycles, Instructions };  ///< As perf numbers them.

    std::string name;
    Counts counts = Counts::Cycles;
    std::uint64_t interval = 0;  ///< The period, or samples a second.
    bool is_frequency = false;
    bool exclude_user = false;
    bool exclude_kernel = false;
    bool has_chains = false;

    bool operator==(const SampledEvent&) const = default;
};

/// The one cs_etm or rvtrace event of a file, and those that are sampled beside it or in its place.
struct Event {
    std::string name = "cs_etm//";
    Layout layout = Layout::PerThread;
    /// attr.config. With timestamps (bit 28) perf decodes only trace that has context IDs and timestamps. For RISC-V
    /// sources the writer ignores it, and stores their settings there.
    std::uint64_t config = 0;
    bool exclude_user = false;
    bool exclude_kernel = false;
    /// Of the counter in timestamp packets, from which newer releases of perf take the times of samples.
    Frequency timestamp_clock = megahertz(1000);
    std::int64_t time_at_zero = 0;  ///< perf's, in ns, when that counter was 0. Only Reader sets it.
    /// Every CPU that may be traced. Two ETMs may have one trace ID only if HardwareId records give them different
    /// sinks.
    std::vector<TraceSource> sources;
    /// Records carry the CPU in the per-thread layout too, which HardwareId needs. perf 6.1 warns of it.
    bool per_thread_with_cpu = false;
    bool snapshot_mode = false;
    bool has_trace = true;
    std::vector<SampledEvent> sampled;  ///< Reader passes over these, and their samples.
    std::uint32_t least_cpu_count = 0;  ///< For CPUs that are sampled but have no source.

    /// Whether timestamp packets count the clock that the records' times come from. Only Reader clears it.
    bool has_kernel_time = true;
    bool may_pause = false;  ///< Some event has an aux-action. Only Reader sets it.

    bool records_carry_cpu() const { return layout == Layout::PerCpu || per_thread_with_cpu; }
    /// Whether a decoder can tell which records came before a piece of trace.
    bool is_timed() const {
        return layout == Layout::PerCpu && has_kernel_time &&
               std::ranges::all_of(sources, &TraceSource::has_timestamps);
    }

    bool operator==(const Event&) const = default;
};

/// The task that a kernel record is about, and where and when it was made.
struct Origin {
    TaskId pid{};
    TaskId tid{};
    CpuId cpu = any_cpu;  ///< Kept only if the event's records carry it.
    Time time{};          ///< Kept only in the per-CPU layout, in whole nanoseconds.

    bool operator==(const Origin&) const = default;
};

struct Comm {
    Origin origin;
    std::string name;
    bool exec = false;

    bool operator==(const Comm&) const = default;
};

/// An executable mapping in user space.
struct Mmap2 {
    Origin origin;
    Address start{};
    std::uint64_t size = 0;
    std::uint64_t file_offset = 0;
    std::string path;        ///< Written as image_path() gives it, so that it names the file in a symfs folder.
    std::string build_id{};  ///< In hexadecimal, if the record has one. Only Reader sets it.

    bool operator==(const Mmap2&) const = default;
};

/// The kernel's code. The image is `kernel_image_path` in the symfs folder.
struct KernelMmap {
    Address start{};
    std::uint64_t size = 0;
    /// The symbol that tells how far the kernel was moved, and how far it lies after `start`. Only Reader sets them.
    std::string symbol = "_text";
    std::uint64_t symbol_offset = 0;
    std::string build_id{};  ///< As in Mmap2.

    bool operator==(const KernelMmap&) const = default;
};

/// Code of the kernel's in a file of its own that is linked, as a .ko file is not. perf takes it for a module, and so
/// ignores the offset: it maps an ELF file with symbols from its section .text, and any other file from its start.
struct ModuleMmap {
    Address start{};
    std::uint64_t size = 0;
    std::uint64_t file_offset = 0;
    std::string path;

    bool operator==(const ModuleMmap&) const = default;
};

/// `origin` leaves its CPU, or arrives on it.
struct Switch {
    Origin origin;
    bool out = false;
    bool cpu_wide = false;
    TaskId other_pid{};  ///< The next task or the previous one. Kept only if `cpu_wide`.
    TaskId other_tid{};

    bool operator==(const Switch&) const = default;
};

/// The trace ID that a CPU was given, which overrides the one in Event::sources. It is left out of a file whose records
/// do not carry the CPU. Once a file has one, every CPU that traces needs one.
struct HardwareId {
    CpuId cpu{};
    TraceId id{};
    std::optional<std::uint32_t> sink;  ///< Since Linux 6.12, where an ID is unique only within its sink.

    bool operator==(const HardwareId&) const = default;
};

/// `origin` is the new task.
struct Fork {
    Origin origin;
    TaskId parent_pid{};
    TaskId parent_tid{};

    bool operator==(const Fork&) const = default;
};

/// In the per-thread layout perf decodes a thread when it meets this, so all its mappings must come first.
struct Exit {
    Origin origin;
    TaskId parent_pid{};
    TaskId parent_tid{};

    bool operator==(const Exit&) const = default;
};

struct ItraceStart {
    Origin origin;

    bool operator==(const ItraceStart&) const = default;
};

/// One harvest. Decoders start afresh at each. Its bytes are found only within one Auxtrace of its thread or CPU,
/// and should end with a frame of padding, as a TMC's do: without one perf can miss the last instructions.
struct Aux {
    Origin origin;
    std::uint64_t offset = 0;  ///< The ring's head before the harvest, which never wraps.
    std::uint64_t size = 0;
    bool truncated = false;
    bool overwrite = false;    ///< Of snapshot mode. It is also found if an Auxtrace holds its end and nothing else.
    bool collision = false;    ///< Its TRBE filled, so trace is missing after it.
    bool unformatted = false;  ///< It is the bytes of one source, with no frames.

    bool operator==(const Aux&) const = default;
};

/// Bytes that the perf tool copied out of an AUX ring. They follow the record in the file.
struct Auxtrace {
    std::uint64_t offset = 0;  ///< The ring's tail before the copy, which never wraps.
    std::uint64_t size = 0;
    std::uint32_t ring = 0;  ///< Counts the rings from 0.
    TaskId tid = any_task;   ///< The ring's thread, in the per-thread layout.
    CpuId cpu = any_cpu;     ///< The ring's CPU, in the per-CPU layout.

    bool operator==(const Auxtrace&) const = default;
};

struct FinishedRound {
    bool operator==(const FinishedRound&) const = default;
};

/// Both parts of its call chain are innermost first.
struct Sample {
    std::size_t event = 0;  ///< In Event::sampled.
    Origin origin;
    Address ip{};
    bool is_in_kernel = false;
    std::uint64_t period = 0;
    std::vector<Address> kernel_chain;
    std::vector<Address> user_chain;
};

using Record = std::variant<Comm, Mmap2, Fork, Exit, ItraceStart, Aux, Auxtrace, FinishedRound, KernelMmap, ModuleMmap,
                            Switch, HardwareId>;

}  // namespace tracefab::perf
