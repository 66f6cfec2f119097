#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "files/recording/layout.hpp"
#include "files/recording/path_finder.hpp"
#include "files/recording/recording.hpp"
#include "host/binary_file.hpp"

struct ZSTD_CCtx_s;

namespace tracefab {

class RecordingWriter;

/// Takes the events of one task, and counts its instructions.
class TaskWriter {
public:
    TaskWriter(RecordingWriter& recording, const RecordedTask& task);

    /// The task has had this mapping from its start, though that may come to light only later.
    void add_initial_mapping(const Mapping& mapping);
    void add(const Block& block);
    /// With the cycles since the end of the block before. The recording must be imported, or have times.
    void add(const Block& block, EventRun::Cycles cycles);
    void add(const Trap& trap, const KernelRequest& request);
    /// Writes out the events that it holds, and frees their memory.
    void flush();
    void set_source(const TaskSource& source) { source_ = source; }

    /// A quicker way for a caller who can remember numbers. The block must be the next to be added.
    PathTable::Number number_of(const Block& block);
    void add(std::span<const PathTable::Number> blocks);
    /// How often the numbers have lost their meaning, as they can in number_of() and flush().
    std::uint32_t renumberings() const { return renumberings_; }

private:
    friend class RecordingWriter;

    struct OpenChunk {
        recording::PathFinder::Order order;
        std::vector<EventRun::Cycles> times;
        Bytes traps;
        std::size_t trap_count = 0;
        std::uint64_t latest_trap = 0;  ///< The chunk's instructions before it.
    };

    void find_paths();
    /// Up to and including the latest block.
    void finish_paths();
    void write_chunk();
    void write_table();

    RecordingWriter& recording_;
    Bytes description_;
    std::vector<Mapping> initial_mappings_;
    std::uint64_t instructions_ = 0;
    std::vector<recording::Section> tables_;
    std::vector<recording::IndexEntry> index_;
    recording::PathFinder finder_;
    std::vector<PathTable::Number> waiting_;  ///< Blocks that the finder has yet to take.
    std::size_t known_blocks_ = 0;            ///< Those of the table that were there when the open chunk began.
    std::uint32_t renumberings_ = 0;
    bool is_timed_ = false;  ///< From its first timed block on, it looks for no paths.
    TaskSource source_;
    OpenChunk open_;
};

/// Streams a recording into a temporary file, which takes its name only in finish().
/// Mappings that have the same path must have the same content.
class RecordingWriter {
public:
    explicit RecordingWriter(const std::filesystem::path& path, const RecordingExtras& extras = {});
    ~RecordingWriter();
    RecordingWriter(const RecordingWriter&) = delete;
    RecordingWriter& operator=(const RecordingWriter&) = delete;

    /// For tasks that are written side by side.
    TaskWriter& add_task(const RecordedTask& task);

    /// For tasks that are written in turn: the next four members act on this one.
    void begin_task(const RecordedTask& task);
    void add_initial_mapping(const Mapping& mapping) { tasks_.back().add_initial_mapping(mapping); }
    void add(const Block& block) { tasks_.back().add(block); }
    void add(const Block& block, EventRun::Cycles cycles) { tasks_.back().add(block, cycles); }
    void add(const Trap& trap, const KernelRequest& request) { tasks_.back().add(trap, request); }

    bool has_times() const { return extras_.has_times; }
    void set_gaps(std::uint64_t gaps) { gaps_ = gaps; }

    /// `cut`: the program had not ended.
    void finish(bool cut);
    /// Completes the temporary file, and returns its path. It goes when the writer does.
    std::filesystem::path finish_as_draft(bool cut);

private:
    friend class TaskWriter;

    struct Image {
        std::string path;
        recording::Section section;
    };

    void put_mappings(Bytes& out, const std::vector<Mapping>& mappings);
    void put_extras(Bytes& directory) const;
    std::uint32_t image_number(const Mapping& mapping);
    recording::Section write_section(ByteView bytes);

    std::filesystem::path path_;
    RecordingExtras extras_;
    std::uint32_t version_;
    std::uint64_t gaps_ = 0;
    FileWriter file_;
    std::shared_ptr<ZSTD_CCtx_s> context_;
    std::vector<Image> images_;
    std::uint64_t image_bytes_ = 0;
    std::deque<TaskWriter> tasks_;
};

}  // namespace tracefab
