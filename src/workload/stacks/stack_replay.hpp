// Takes a StackTracker through one task of a recording.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "files/recording/recording.hpp"
#include "workload/stacks/path_digests.hpp"
#include "workload/stacks/stack_tracker.hpp"
#include "workload/stacks/thread_mappings.hpp"

namespace tracefab {

class StackReplay {
public:
    /// What a task begins with.
    struct Origin {
        StackTracker tracker;
        AddressSpace space;
    };

    struct Place {
        std::size_t next_chunk = 0;
        std::size_t position = 0;  ///< In the chunk's order.
        std::size_t next_trap = 0;
        std::size_t block = 0;  ///< In the path.
        std::uint32_t into_block = 0;
        std::uint64_t retired = 0;
        std::uint64_t traps_left = 0;
        std::uint64_t code_changes = 0;  ///< The traps so far that have mapped any.
        bool is_resuming = true;
        Address pc{};
    };
    /// All that a replay needs to go on from a moment.
    struct Bookmark {
        StackTracker tracker;
        std::shared_ptr<const AddressSpace> space;
        Place place;
    };
    /// One for each multiple of the spacing that has been passed; none where the stack is deep.
    using Bookmarks = std::deque<std::optional<Bookmark>>;

    /// What the replays of one recording have in common.
    struct Shared {
        explicit Shared(RecordingReader& reader) : recording(reader), thread_mappings(reader) {}

        RecordingReader& recording;
        ThreadMappings thread_mappings;
        Symbols symbols;
        BlockMovesCache moves;
        std::map<std::size_t, Origin> origins;  ///< By task. A replay adds a child's when it reaches the fork.
    };

    /// The task's origin must be known.
    StackReplay(Shared& shared, std::size_t task);
    StackReplay(const StackReplay&) = delete;
    StackReplay& operator=(const StackReplay&) = delete;

    bool is_past(const TaskMoment& moment) const;
    /// Goes back to the origin, and keeps what it has learnt of the code.
    void rewind();
    void run_to(const TaskMoment& moment);
    /// Goes to the last multiple of `spacing` up to `retired`, if that is ahead. It uses the bookmarks, and adds to
    /// them.
    void approach(std::uint64_t retired, std::uint64_t spacing, Bookmarks& bookmarks);
    /// Stops on entry to the trap that starts `child`, or at the end.
    void run_to_start_of(std::size_t child);
    void describe(StackView& view) const;

private:
    void jump_to(const StackTracker& tracker, const AddressSpace& space, const Place& place);
    void load_chunk(std::size_t number);
    /// Makes an event the one at hand, and settles what the latest trap has left open. False at the end.
    bool reach_event();
    /// Null if a block is at hand.
    const RecordedTrap* trap_at_hand() const;
    std::span<const PathTable::Number> path_at_hand() const {
        return chunk_->table->blocks_of(chunk_->order[at_.position]);
    }
    /// Up to the next trap or the end of the chunk, if those come first.
    void run_blocks(std::uint64_t retired);
    /// Runs whole paths, for as long as their digests will do.
    void run_paths(std::uint64_t retired);
    void run_in_block(std::uint64_t instructions);
    std::span<const BlockMove> moves_of(const Block& block);
    void note_start(const RecordedTrap& recorded);
    void leave_trap();

    Shared& shared_;
    std::size_t task_;
    StackTracker tracker_;
    AddressSpace space_;
    std::shared_ptr<const AddressSpace> marked_space_;  ///< A copy for bookmarks to share; null if it is out of date.
    TaskCode code_;
    PathDigests digests_;
    std::shared_ptr<const RecordedChunk> chunk_;
    Place at_;
    std::uint64_t latest_aim_ = 0;  ///< Of approach().
};

}  // namespace tracefab
