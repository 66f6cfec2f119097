// OpenCSD's snapshot folder: a trace buffer with the registers and the code that decode it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "files/elf/mapping.hpp"
#include "files/trace_source.hpp"

namespace tracefab {

/// Of the [tracefab] section that we add to snapshot.ini.
inline constexpr std::uint64_t snapshot_extension_format = 1;

struct SnapshotDescription {
    std::string buffer_name = "buffer";  ///< The sink's name.
    std::vector<TraceSource> sources;    ///< Those that feed the buffer, each ETM with a trace ID of its own.
    std::vector<Mapping> mappings;       ///< Seen by every core. Where they overlap, the later one counts.
    std::optional<TaskId> task;          ///< Whose instructions these are, where the trace has no context ID.
    std::vector<StmSource> stms{};       ///< Those that feed the buffer too.
};

/// A snapshot's first buffer, which is the one that trc_pkt_lister decodes.
struct Snapshot {
    SnapshotDescription description;
    std::filesystem::path trace_file;
    bool framed = true;  ///< If not, the file is the bare stream of the only ETM, or a RAM sink's bytes.
    std::vector<std::uint64_t> harvest_starts;  ///< Of a bare file's harvests after the first, in rising order.
};

bool is_snapshot(const std::filesystem::path& folder);

/// Reads a snapshot of ETMv4, ETE or STM trace, whoever wrote it, or one of ours with RISC-V trace. The trace itself
/// stays in its file.
Snapshot read_snapshot(const std::filesystem::path& folder);

}  // namespace tracefab
