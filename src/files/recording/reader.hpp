#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "files/recording/layout.hpp"
#include "files/recording/recording.hpp"
#include "host/binary_file.hpp"

namespace tracefab {

/// Reads a recording a chunk at a time. It trusts nothing in the file: every fault is an InputError.
class RecordingReader {
public:
    /// Checks every checksum, so a file that is cut off or damaged is refused before any of it is used.
    explicit RecordingReader(const std::filesystem::path& path);

    /// The program had not ended when the recording did.
    bool was_cut() const { return cut_; }
    /// At least one, in order of creation. The other members take an index into this list.
    const std::vector<RecordedTask>& tasks() const { return tasks_; }
    /// Of every file that any task maps, at its start or later.
    std::vector<std::string> image_paths() const;

    /// The index of the task with this ID.
    std::optional<std::size_t> find_task(TaskId id) const;

    std::size_t chunk_count(std::size_t task) const { return indices_.at(task).size(); }
    /// The first chunk that can hold an event which comes after `retired` instructions.
    std::size_t chunk_after(std::size_t task, std::uint64_t retired) const;
    /// Reuses the memory of `chunk`.
    void read_chunk(std::size_t task, std::size_t number, RecordedChunk& chunk);
    /// The same, from a cache of bounded size. That takes a chunk the second time, so a single pass keeps nothing.
    std::shared_ptr<const RecordedChunk> share_chunk(std::size_t task, std::size_t number);
    /// The instructions that the task has retired at its first trap from that chunk on, or at its end. It reads
    /// nothing, so it goes no further than the start of a chunk that share_chunk() has yet to read.
    std::uint64_t clear_until(std::size_t task, std::size_t number);

    /// Is shown each chunk when share_chunk() first reads it. It may be left empty.
    std::function<void(const RecordedTask&, const RecordedChunk&)> on_first_read;

private:
    class Fields;
    struct Image {
        std::string path;
        std::shared_ptr<const Bytes> content;
    };
    /// What has been learnt of a chunk by reading it.
    struct Knowledge {
        bool is_read = false;
        std::uint64_t clear_instructions = 0;  ///< Before its first trap.
        std::size_t clear_chunks = 0;          ///< At least this many, from this one on, have no trap.
        std::shared_ptr<const RecordedChunk> cached;
    };

    void keep(Knowledge& known, std::shared_ptr<const RecordedChunk> chunk);
    void check_header();
    recording::Section read_trailer();
    void read_images(Fields& directory);
    void read_task(Fields& directory);
    std::vector<Mapping> read_mappings(Fields& fields) const;
    void read_trap(Fields& fields, RecordedChunk& chunk) const;
    static void read_order(Fields& fields, std::span<const std::uint32_t> lengths, RecordedChunk& chunk);
    void read_relations(Fields& fields, KernelRequest& request) const;
    ByteView read_stored(const recording::Section& section, std::uint64_t most_bytes);
    void unpack(const recording::Section& section, std::uint64_t most_bytes, Bytes& out);

    FileReader file_;
    std::uint32_t version_ = 0;
    bool cut_ = false;
    std::vector<Image> images_;
    std::vector<RecordedTask> tasks_;
    std::map<TaskId, std::size_t> task_numbers_;
    std::vector<std::vector<recording::IndexEntry>> indices_;
    std::vector<std::vector<Knowledge>> knowledge_;
    std::deque<Knowledge*> cached_;  ///< Oldest first.
    std::uint64_t cached_bytes_ = 0;
    Bytes stored_;
    Bytes unpacked_;
};

}  // namespace tracefab
