#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "files/recording/reader.hpp"
#include "files/recording/writer.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {

/// Copies a recording, but leaves so many bytes of its first mapping in no image, as if a JIT compiler had made them.
/// Returns the address of the first.
inline Address copy_with_hole(const std::filesystem::path& from, const std::filesystem::path& to, std::uint64_t offset,
                              std::uint64_t size) {
    const auto reader = std::make_shared<RecordingReader>(from);
    const Mapping whole = reader->tasks().front().initial_mappings.front();
    RecordingWriter writer(to);
    for (std::size_t number = 0; number < reader->tasks().size(); ++number) {
        RecordedTask task = reader->tasks()[number];
        if (const std::uint64_t end = offset + size;
            number == 0 && offset != 0 && end < whole.size && whole.file_offset + end < whole.file->size()) {
            task.initial_mappings.front().size = offset;
            task.initial_mappings.push_back(
                {whole.start + end, whole.size - end, whole.file_offset + end, whole.path, whole.file});
        }
        writer.begin_task(task);
        Replay replay(reader, number, 0);
        for (const CpuEvent* event = replay.peek(); event != nullptr; replay.pop(), event = replay.peek()) {
            if (const auto* block = std::get_if<Block>(event)) {
                writer.add(*block);
            } else {
                writer.add(std::get<Trap>(*event), replay.request());
            }
        }
    }
    writer.finish(reader->was_cut());
    return whole.start + offset;
}

}  // namespace tracefab::test
