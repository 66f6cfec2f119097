#pragma once

#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "decode/perf_contents.hpp"
#include "software/guest/verdict/file_window.hpp"
#include "software/guest/verdict/sink_watch.hpp"

namespace tracefab::guest {

using Extent = decode::PerfContents::Extent;

/// Consecutive bytes of a file, and what they are.
struct Piece {
    enum class Kind : std::uint8_t { Trace, Barrier, Padding, Foreign };

    Kind kind = Kind::Foreign;
    std::uint64_t position = 0;
    std::uint64_t size = 0;
    // Of trace, which is whole frames:
    std::size_t sink = 0;
    std::uint64_t frame = 0;
    std::optional<std::size_t> harvest;

    std::uint64_t end() const { return position + size; }
    FrameSpan frames() const { return {frame, frame + size / frame_size}; }
};

/// The harvest that gave the largest piece.
std::optional<std::size_t> main_harvest(std::span<const Piece> pieces);

/// Finds the bytes of a file among the frames that the sinks gave.
///
/// A loop makes the same frames again and again, so content alone cannot place them. Harvests therefore come first:
/// the bytes are tried as the end of one, and as the start of one. Only what fits neither is looked up by content.
class FrameMatcher {
public:
    explicit FrameMatcher(SinkWatch& watch);

    /// `aux` is the record that speaks of the bytes, if one does. They may be only its last.
    std::vector<Piece> match(FileWindow& file, Extent bytes, const perf::Aux* aux = nullptr);
    /// Claims and returns the harvest that a record speaks of, given the pieces that the file has in its place.
    std::optional<std::size_t> claim_for(const perf::Aux& record, std::span<const Piece> pieces);
    /// From now on, other harvests with the same content are preferred to theirs.
    void claim(std::span<const Piece> pieces);
    /// Whether a harvest that nobody has claimed has just so many bytes.
    bool has_unclaimed(std::uint64_t bytes) const;
    bool is_unclaimed(std::size_t harvest) const { return unclaimed_.contains(harvest); }

private:
    /// The hash of a harvest's last frames, its task, and its number.
    using Ending = std::tuple<std::size_t, TaskId, std::size_t>;
    /// Its task, its size and its number.
    using Label = std::tuple<TaskId, std::uint64_t, std::size_t>;
    struct IndexEntry {
        std::size_t hash = 0;
        std::uint32_t sink = 0;
        std::uint64_t frame = 0;

        auto operator<=>(const IndexEntry&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 errs
    };
    class Search;

    std::vector<Piece> match_bare(FileWindow& file, Extent bytes, const perf::Aux& aux);
    std::optional<std::size_t> harvest_at(std::size_t sink, std::uint64_t frame) const;
    /// The next that nobody has claimed, and that has the task and the size of the record.
    std::optional<std::size_t> harvest_of(const perf::Aux& aux) const;
    Label label_of(std::size_t harvest) const;
    void claim(std::size_t harvest);
    const std::vector<IndexEntry>& index();

    SinkWatch& watch_;
    std::vector<Ending> endings_;  ///< By harvest.
    std::set<Ending> unclaimed_endings_;
    std::set<Label> unclaimed_labels_;
    std::set<std::size_t> unclaimed_;
    std::size_t next_harvest_ = 0;  ///< The one after the last that was claimed.
    std::optional<std::vector<IndexEntry>> index_;
    std::size_t searches_ = 0;  ///< Of the index, that found something.
};

}  // namespace tracefab::guest
