// The files with trace that a guest's command has left.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "software/guest/verdict/frame_matcher.hpp"

namespace tracefab::guest {

/// What a decoder takes from its start: an AUX record's trace, or a whole dump.
struct KeptBuffer {
    Extent bytes;
    std::optional<perf::Aux> aux;
    std::vector<Piece> pieces;
    std::optional<std::size_t> harvest;  ///< That the AUX record speaks of.
};

struct KeptFile {
    std::filesystem::path name;  ///< Within the folder of results. That of a recording with --kcore is a folder's.
    std::filesystem::path path;  ///< Of the file that has the bytes.
    std::unique_ptr<decode::PerfContents> perf;  ///< Null for a dump, and for a recording that cannot be read.
    std::vector<KeptBuffer> buffers;
    std::vector<Piece> unlisted;           ///< Trace that no AUX record speaks of.
    std::vector<std::size_t> turned_away;  ///< Harvests for which the ring had no room at all.
    std::vector<std::size_t> dropped;      ///< Harvests that were meant for it, and of which it says nothing.
    std::string why_unreadable;
    bool is_damaged = false;  ///< That is not just for its form.

    bool is_dump() const { return !perf && why_unreadable.empty(); }
};

/// In the order of their first harvests.
using KeptFiles = std::vector<KeptFile>;

/// `names` are of all the command's files in `folder`. A dump is known by its content.
KeptFiles find_kept_files(std::span<const std::filesystem::path> names, const std::filesystem::path& folder,
                          SinkWatch& watch);

}  // namespace tracefab::guest
