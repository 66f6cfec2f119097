#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "files/snapshot/frame_gatherer.hpp"
#include "files/snapshot/harvest_joiner.hpp"
#include "files/snapshot/snapshot.hpp"
#include "host/binary_file.hpp"

namespace tracefab {

/// Writes a snapshot with one buffer as its trace arrives. ETMv4 trace gets a form that trc_pkt_lister decodes with no
/// options.
class SnapshotWriter {
public:
    enum class Input : std::uint8_t {
        Memory,     ///< Frames as a driver harvests them, barriers included.
        TracePort,  ///< The frames on a TPIU's pins.
        Bare,       ///< The bytes of a RISC-V RAM sink or a TRBE, which have no frames.
    };

    /// Where a harvest has some source's bytes without those that belong before or after them.
    struct Cuts {
        bool at_start = false;
        bool at_end = false;
    };

    /// Creates the folder.
    explicit SnapshotWriter(const std::filesystem::path& folder, Input input = Input::Memory);

    /// Adds a piece of any size.
    void write(ByteView piece);
    /// The next byte starts a frame; a frame that is incomplete is left out. RISC-V harvests are listed.
    void end_harvest(Cuts cuts);
    /// Whether finish() will rebuild the frames, since a decoder must not go straight on from some harvest to the next.
    bool will_rewrite(const SnapshotDescription& description) const;
    /// `on_rewritten` is given those frames.
    PlaceShifts finish(const SnapshotDescription& description, const std::function<void(ByteView)>& on_rewritten = {});

    /// The files that the finished folder holds, for OutputFolder::reserve.
    static std::vector<std::filesystem::path> file_names(const SnapshotDescription& description);

private:
    void write_frames(ByteView frames);
    PlaceShifts rewrite(const SnapshotDescription& description, const std::function<void(ByteView)>& on_frames) const;

    std::filesystem::path folder_;
    Input input_;
    FileWriter trace_;
    FrameGatherer gatherer_;
    bool barrier_follows_trace_ = false;
    bool has_trace_ = false;
    std::uint64_t harvest_start_ = 0;
    bool follows_cut_ = false;                   ///< Some harvest since the last break broke off.
    std::vector<std::uint64_t> later_harvests_;  ///< Where each but the first starts.
    std::vector<std::uint64_t> breaks_;          ///< The starts of harvests at which a decoder must start afresh.
};

}  // namespace tracefab
