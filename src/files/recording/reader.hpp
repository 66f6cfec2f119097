#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "files/recording/directory.hpp"
#include "files/recording/recording.hpp"

namespace tracefab {

/// Reads a recording a chunk at a time. It trusts nothing in the file: every fault is an InputError.
class RecordingReader {
public:
    struct OutlineOf {
        const RecordingReader& whole;
    };

    /// Checks every checksum, so a file that is cut off or damaged is refused before any of it is used.
    explicit RecordingReader(const std::filesystem::path& path);
    /// For a run in which nothing looks at the code. Its chunks have the true traps, at their true instruction counts,
    /// and straight code between them, so it unpacks no paths unless they have times. It opens the file anew, and can
    /// serve a forked process.
    explicit RecordingReader(OutlineOf outline);

    /// The program had not ended when the recording did.
    bool was_cut() const { return directory_->was_cut; }
    /// Whether any task may write to the STM.
    bool has_messages() const { return directory_->extras.has_messages; }
    /// Whether any block has cycles of its own.
    bool has_times() const { return directory_->extras.has_times; }
    /// In how many places the source of an import lacks instructions.
    std::uint64_t gaps() const { return directory_->gaps; }
    /// At least one, in order of creation. The other members take an index into this list.
    const std::vector<RecordedTask>& tasks() const { return directory_->tasks; }
    /// Of every file that any task maps, at its start or later.
    std::vector<std::string> image_paths() const;

    /// The index of the task with this ID.
    std::optional<std::size_t> find_task(TaskId id) const { return directory_->find_task(id); }

    std::size_t chunk_count(std::size_t task) const { return directory_->indices.at(task).chunks.size(); }
    /// The first chunk that can hold an event which comes after `retired` instructions.
    std::size_t chunk_after(std::size_t task, std::uint64_t retired) const;
    /// Those of one chunk.
    std::vector<RecordedTrap> read_traps(std::size_t task, std::size_t number);
    /// From a cache of bounded size. That takes a chunk the second time, so a single pass keeps nothing. A table is
    /// read once for as long as anyone holds it.
    std::shared_ptr<const RecordedChunk> share_chunk(std::size_t task, std::size_t number);
    /// The instructions that the task has retired at its first trap from that chunk on, or at its end. It reads
    /// nothing, so it goes no further than the start of a chunk that share_chunk() has yet to read.
    std::uint64_t clear_until(std::size_t task, std::size_t number);

    /// Is shown each chunk when share_chunk() first reads it. It may be left empty.
    std::function<void(const RecordedTask&, const RecordedChunk&)> on_first_read;

private:
    /// What has been learnt of a chunk by reading it.
    struct Knowledge {
        bool is_read = false;
        std::uint64_t clear_instructions = 0;  ///< Before its first trap.
        std::size_t clear_chunks = 0;          ///< At least this many, from this one on, have no trap.
        std::shared_ptr<const RecordedChunk> cached;
    };
    struct TaskKnowledge {
        std::vector<Knowledge> chunks;
        std::vector<std::weak_ptr<const PathTable>> tables;
    };

    TaskKnowledge& knowledge_of(std::size_t task);
    RecordedChunk read_chunk(std::size_t task, std::size_t number);
    void keep(Knowledge& known, std::shared_ptr<const RecordedChunk> chunk);

    recording::SectionFile file_;
    std::shared_ptr<const recording::Directory> directory_;
    bool is_outline_ = false;
    std::vector<TaskKnowledge> knowledge_{directory_->tasks.size()};
    std::deque<Knowledge*> cached_;                        ///< Oldest first.
    std::map<const PathTable*, std::size_t> cached_uses_;  ///< How many cached chunks hold each table.
    std::uint64_t cached_bytes_ = 0;
};

}  // namespace tracefab
