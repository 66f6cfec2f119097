#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "files/recording/recording.hpp"
#include "tracefab/formats/event_source.hpp"

namespace tracefab {

class RecordingReader;

/// One task of a recording, as the blocks and traps that a CPU pulls.
///
/// A block ends at a waypoint, or with BranchKind::None before a trap, a cut, or a short instruction past its mask.
/// The last event of a task that ended is a trap whose request exits; a task that was cut just runs out of events.
/// A bad file throws InputError.
class Replay final : public EventSource {
public:
    /// The first task, from its start.
    explicit Replay(const std::filesystem::path& path);
    /// Any task, from the point where it has retired `retired` instructions, which the index finds at once.
    /// The requests of earlier traps are skipped with them.
    Replay(std::shared_ptr<RecordingReader> recording, std::size_t task, std::uint64_t retired);
    Replay(const Replay&) = delete;
    Replay& operator=(const Replay&) = delete;

    const Isa& isa() const { return *task_.isa; }
    /// Linux's "comm".
    const std::string& name() const { return task_.name; }
    TaskId task_id() const { return task_.id; }
    const std::vector<Mapping>& initial_mappings() const { return task_.initial_mappings; }
    /// Of the whole task.
    std::uint64_t instructions() const { return task_.instructions; }

    /// What the latest trap that peek() has shown asks of the kernel.
    const KernelRequest& request() const { return request_; }

private:
    EventRun refill() override;
    std::uint64_t clear_stretch_from(const EventRun& unread) const override;
    std::uint64_t skip_from(EventRun& unread, std::uint64_t most) override;

    void load_chunk(std::size_t number);
    /// Moves to the first event that is left after so many instructions, which may be a block that has begun. Returns
    /// the instructions before that event.
    std::uint64_t seek(std::uint64_t retired);
    /// The blocks of the next paths, up to the position `end` at most.
    EventRun next_blocks(std::size_t end);
    /// The same, as far as all of them are timed, or none.
    EventRun next_blocks_with_times(std::size_t end);
    std::span<const EventRun::Number> spell_out(std::size_t end);
    std::uint64_t retired_before(const EventRun& unread) const;

    static constexpr std::size_t shortest_run = 16;
    static constexpr std::size_t longest_run = 8192;

    std::shared_ptr<RecordingReader> recording_;
    std::size_t task_index_;
    const RecordedTask& task_;
    std::size_t next_chunk_ = 0;
    std::shared_ptr<const RecordedChunk> chunk_;  ///< Null for a task without events.
    std::size_t position_ = 0;                    ///< In its order, after the last run.
    std::size_t next_trap_ = 0;
    std::size_t passed_blocks_ = 0;  ///< Of the path at the position, by a seek.

    std::vector<EventRun::Number> run_;
    std::size_t run_length_ = shortest_run;  ///< It starts short after a seek, since another may soon follow.
    /// How far the instructions of the run have been counted.
    mutable const EventRun::Number* counted_ = nullptr;
    mutable std::uint64_t retired_before_counted_ = 0;

    CpuEvent trap_;
    KernelRequest request_;
};

}  // namespace tracefab
