// Takes a StackTracker through one task of a recording.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "files/recording/recording.hpp"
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

    /// All that a replay needs to go on from a moment.
    struct Bookmark {
        StackTracker tracker;
        AddressSpace space;
        std::size_t next_chunk = 0;
        std::size_t position = 0;
        std::uint32_t into_block = 0;
        std::uint64_t traps_left = 0;
        Address pc{};
    };
    /// By the instructions retired.
    using Bookmarks = std::map<std::uint64_t, Bookmark>;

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
    void run_to(const TaskMoment& moment);
    /// Goes to the last multiple of `spacing` up to `retired`, if that is ahead. It uses the bookmarks, and adds to
    /// them.
    void approach(std::uint64_t retired, std::uint64_t spacing, Bookmarks& bookmarks);
    /// Stops on entry to the trap that starts `child`, or at the end.
    void run_to_start_of(std::size_t child);
    void describe(StackView& view) const;

private:
    /// A distinct block of the chunk.
    struct Step {
        const Block* block = nullptr;  ///< Null until it first runs.
        std::span<const BlockMove> moves;
        Address end{};
    };

    void jump_to(std::uint64_t retired, const Bookmark& bookmark);
    /// Makes an event the one at hand, and settles what the latest trap has left open. False at the end.
    bool reach_event();
    const Trap* trap_at_hand() const { return std::get_if<Trap>(&chunk_->events[chunk_->order[position_]]); }
    const KernelRequest& request_at_hand() const;
    /// Up to the next trap or the end of the chunk, if those come first.
    void run_blocks(std::uint64_t retired);
    void run_in_block(std::uint64_t instructions);
    const Step& step_at(std::size_t position);
    void prepare(Step& step, const Block& block);
    void note_start(const Trap& trap, const KernelRequest& request);
    void leave_trap();

    Shared& shared_;
    std::size_t task_;
    StackTracker tracker_;
    AddressSpace space_;
    TaskCode code_;

    std::shared_ptr<const RecordedChunk> chunk_;
    std::vector<Step> steps_;
    std::size_t next_chunk_ = 0;
    std::size_t position_ = 0;  ///< In the chunk's order.
    std::uint32_t into_block_ = 0;
    std::uint64_t retired_ = 0;
    std::uint64_t traps_left_ = 0;
    bool is_resuming_ = true;
    Address pc_{};
};

}  // namespace tracefab
