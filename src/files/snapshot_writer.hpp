#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "files/barrier_remover.hpp"
#include "files/binary_file.hpp"
#include "files/frame_gatherer.hpp"
#include "files/snapshot.hpp"

namespace tracefab {

/// Writes a snapshot with one buffer as its trace arrives. ETMv4 trace gets a form that trc_pkt_lister decodes with no
/// options.
class SnapshotWriter {
public:
    enum class Input : std::uint8_t {
        Memory,     ///< Frames as a driver harvests them, barriers included.
        TracePort,  ///< The bytes on a TPIU's pins. Frames count from the first full sync.
        Bare,       ///< The bytes of a RISC-V RAM sink, which has no frames.
    };

    /// Creates the folder.
    explicit SnapshotWriter(const std::filesystem::path& folder, Input input = Input::Memory);

    /// Adds a piece of any size.
    void write(ByteView piece);
    /// The next byte starts a frame; a frame that is incomplete is left out. Bare harvests are listed.
    void end_harvest();
    void finish(const SnapshotDescription& description);

    /// The files that the finished folder holds, for OutputFolder::reserve.
    static std::vector<std::filesystem::path> file_names(const SnapshotDescription& description);

private:
    void write_frames(ByteView frames);
    void remove_barriers() const;

    std::filesystem::path folder_;
    Input input_;
    FileWriter trace_;
    FrameGatherer gatherer_;
    bool barrier_follows_trace_ = false;
    bool has_trace_ = false;
    std::vector<std::uint64_t> harvest_ends_;
};

}  // namespace tracefab
