// OpenCSD's snapshot folder: a trace buffer with the registers and the code that decode it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/elf/mapping.hpp"
#include "files/snapshot/memory_space.hpp"
#include "files/trace_source.hpp"

namespace tracefab {

class TemporaryFile;

/// Of the [tracefab] section that we add to snapshot.ini.
inline constexpr std::uint64_t snapshot_extension_format = 1;

struct SnapshotDescription {
    std::string buffer_name = "buffer";  ///< The sink's name.
    std::vector<TraceSource> sources;    ///< Those that feed the buffer, each ETM with a trace ID of its own.
    std::vector<Mapping> mappings;       ///< Seen by every core. Where they overlap, the later one counts.
    std::optional<TaskId> task;          ///< Whose instructions these are, where the trace has no context ID.
    std::vector<StmSource> stms{};       ///< Those that feed the buffer too.
};

/// Memory that a core's file lists.
struct Dump {
    CpuId cpu{};
    Mapping mapping;
    MemorySpace space = MemorySpace::Any;
};

/// One of a snapshot's buffers.
struct Snapshot {
    SnapshotDescription description;
    std::filesystem::path trace_file;
    bool framed = true;  ///< If not, the file is the bare stream of the only ETM, or a RAM sink's bytes.
    std::vector<std::uint64_t> harvest_starts;  ///< Of a bare file's harvests after the first, in rising order.
    /// Keeps `trace_file` in being, if that holds the frames that were taken out of a trace port's capture.
    std::shared_ptr<const TemporaryFile> unpacked;
    std::vector<Dump> dumps;                   ///< Of the cores that feed it. `description` has them all in one space.
    std::vector<std::string> missing_dumps;    ///< The files that are absent or cut off.
    std::vector<std::string> missing_devices;  ///< The files of the whole snapshot's device list that are absent.
};

bool is_snapshot(const std::filesystem::path& folder);

/// Reads a snapshot of ETMv4, ETE or STM trace, whoever wrote it, or one of ours with RISC-V trace. It gives the buffer
/// of that name, or else each that has a source, and so at least one. The trace itself stays in its file.
std::vector<Snapshot> read_snapshot_buffers(const std::filesystem::path& folder,
                                            const std::optional<std::string>& only = std::nullopt);

/// The first of them. Those that we write have no other.
Snapshot read_snapshot(const std::filesystem::path& folder);

}  // namespace tracefab
