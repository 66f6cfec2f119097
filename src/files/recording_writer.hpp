#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "files/binary_file.hpp"
#include "files/recording.hpp"
#include "files/recording_layout.hpp"

namespace tracefab {

/// Streams a recording into a temporary file, which takes its name only in finish().
/// Mappings that have the same path must have the same content.
class RecordingWriter {
public:
    explicit RecordingWriter(const std::filesystem::path& path);
    ~RecordingWriter();
    RecordingWriter(const RecordingWriter&) = delete;
    RecordingWriter& operator=(const RecordingWriter&) = delete;

    /// The events that follow belong to this task. The writer counts its instructions.
    void begin_task(const RecordedTask& task);
    /// The task has had this mapping from its start, though that may come to light only later.
    void add_initial_mapping(const Mapping& mapping);
    void add(const Block& block);
    void add(const Trap& trap, const KernelRequest& request);
    /// `cut`: the program had not ended.
    void finish(bool cut);

private:
    struct Image {
        std::string path;
        recording::Section section;
    };
    struct Task {
        Bytes description;
        std::vector<Mapping> initial_mappings;
        std::uint64_t instructions = 0;
        std::vector<recording::IndexEntry> index;
    };

    RecordedChunk::Id id_of(const Block& block);
    void end_chunk();
    void put_mappings(Bytes& out, const std::vector<Mapping>& mappings);
    std::uint32_t image_number(const Mapping& mapping);
    recording::Section write_section(ByteView bytes);

    std::filesystem::path path_;
    FileWriter file_;
    std::vector<Image> images_;
    std::uint64_t image_bytes_ = 0;
    std::vector<Task> tasks_;

    // The open chunk.
    std::vector<Block> blocks_;
    std::vector<RecordedChunk::Id> block_slots_;  ///< A hash table over blocks_, with open addressing.
    Bytes traps_;
    std::vector<std::size_t> trap_positions_;  ///< In order_. A trap's ID is known only when the chunk ends.
    std::vector<RecordedChunk::Id> order_;
    std::uint64_t chunk_instructions_ = 0;
};

}  // namespace tracefab
