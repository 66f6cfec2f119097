// The parts of a recording's layout that its reader and its writer share.
#pragma once

#include <cstdint>
#include <string_view>

#include "host/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::recording {

inline constexpr std::string_view first_magic = "TFRECORD";
inline constexpr std::string_view last_magic = "TFRECEND";
inline constexpr std::uint32_t format_version = 5;
// A recording has the earliest of the versions that can hold it.
inline constexpr std::uint32_t plain_version = 3;
inline constexpr std::uint32_t version_with_messages = 4;
inline constexpr std::uint32_t version_with_times_and_imports = 5;

/// One zstd frame of the file.
struct Section {
    static constexpr std::uint64_t encoded_size = 28;

    std::uint64_t offset = 0;
    std::uint64_t stored_size = 0;
    std::uint64_t size = 0;      ///< After decompression.
    std::uint32_t checksum = 0;  ///< Of the stored bytes.
};

struct IndexEntry {
    Section section;
    std::uint64_t first_instruction = 0;
    std::uint32_t table = 0;  ///< Among those of its task.
    Section traps{};          ///< Of size zero if the chunk has none.
};

/// In a file, a block's number is also that of the path which holds only it. Longer paths count down from here.
inline constexpr std::uint16_t first_longer_path = UINT16_MAX;
/// In place of the path that a longer one extends.
inline constexpr std::uint16_t no_shorter_path = 0;

inline constexpr std::uint64_t header_size = first_magic.size() + sizeof(format_version);
inline constexpr std::uint64_t trailer_size = Section::encoded_size + last_magic.size();

// These bound the memory that a file can make a reader use.
inline constexpr std::uint64_t most_chunk_bytes = 8 * mebibyte;  ///< Also for a table, or the traps of a chunk.
inline constexpr std::uint64_t most_numbers = 1U << 16U;         ///< Of paths in a table, or traps in a chunk.
inline constexpr std::uint64_t most_directory_bytes = 256 * mebibyte;
inline constexpr std::uint64_t most_image_bytes = gibibyte;  ///< For all images together.
inline constexpr std::uint64_t most_mappings = 1U << 16U;    ///< In one chunk, or at the start of all tasks.
inline constexpr std::uint64_t most_cpus = 4096;
inline constexpr std::uint64_t most_tasks = 1U << 20U;

// Linux's own limits.
inline constexpr std::uint32_t highest_task_id = 1U << 22U;
inline constexpr std::uint64_t longest_path = 4095;
inline constexpr std::uint64_t longest_task_name = 15;

/// CRC-32.
std::uint32_t checksum_of(ByteView bytes);

/// Whether a file of this name stays inside any folder that it is unpacked into, and fits on one line.
bool is_safe_image_path(std::string_view path);

}  // namespace tracefab::recording
