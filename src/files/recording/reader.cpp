#include "files/recording/reader.hpp"

#include <algorithm>
#include <utility>

#include "files/recording/chunk_parser.hpp"
#include "host/lists.hpp"

namespace tracefab {
namespace {

constexpr std::uint64_t most_cached_bytes = 32 * mebibyte;

std::uint64_t bytes_in(const RecordedChunk& chunk) {
    return sizeof(chunk) + std::span(chunk.order).size_bytes() + std::span(chunk.marks).size_bytes() +
           std::span(chunk.times).size_bytes() + std::span(chunk.traps).size_bytes() +
           std::span(chunk.trap_positions).size_bytes();
}

std::uint64_t bytes_in(const PathTable& table) {
    return sizeof(table) + std::span(table.blocks).size_bytes() + std::span(table.paths).size_bytes() +
           std::span(table.block_numbers).size_bytes();
}

}  // namespace

RecordingReader::RecordingReader(const std::filesystem::path& path)
    : file_(path), directory_(std::make_shared<recording::Directory>(file_)) {}

RecordingReader::RecordingReader(OutlineOf outline)
    : file_(outline.whole.file_.path()), directory_(outline.whole.directory_), is_outline_(!has_times()) {
    if (file_.directory().checksum != outline.whole.file_.directory().checksum) {
        throw InputError(file_.path().string(), "the recording was replaced while it was being read");
    }
}

std::vector<std::string> RecordingReader::image_paths() const {
    return list_of(directory_->images, &recording::Directory::Image::path);
}

std::size_t RecordingReader::chunk_after(std::size_t task, std::uint64_t retired) const {
    const std::vector<recording::IndexEntry>& index = directory_->indices.at(task).chunks;
    const auto later = std::partition_point(index.begin(), index.end(), [retired](const recording::IndexEntry& entry) {
        return entry.first_instruction < retired;
    });
    return later == index.begin() ? 0 : later - index.begin() - 1;
}

std::vector<RecordedTrap> RecordingReader::read_traps(std::size_t task, std::size_t number) {
    return recording::ChunkParser(file_, *directory_, task, number).traps();
}

RecordingReader::TaskKnowledge& RecordingReader::knowledge_of(std::size_t task) {
    TaskKnowledge& known = knowledge_.at(task);
    if (known.chunks.empty()) {
        known.chunks.resize(chunk_count(task));
        known.tables.resize(directory_->indices[task].tables.size());
    }
    return known;
}

RecordedChunk RecordingReader::read_chunk(std::size_t task, std::size_t number) {
    recording::ChunkParser parser(file_, *directory_, task, number);
    if (is_outline_) {
        return parser.outline();
    }
    std::vector<std::weak_ptr<const PathTable>>& tables = knowledge_of(task).tables;
    if (tables.empty()) {
        return parser.whole(nullptr);
    }
    std::weak_ptr<const PathTable>& table = tables[directory_->indices[task].chunks[number].table];
    RecordedChunk chunk = parser.whole(table.lock());
    table = chunk.table;
    return chunk;
}

std::shared_ptr<const RecordedChunk> RecordingReader::share_chunk(std::size_t task, std::size_t number) {
    Knowledge& known = knowledge_of(task).chunks.at(number);
    if (known.cached) {
        return known.cached;
    }
    auto chunk = std::make_shared<const RecordedChunk>(read_chunk(task, number));
    if (!known.is_read && on_first_read) {
        on_first_read(tasks()[task], *chunk);
    }
    if (std::exchange(known.is_read, true)) {
        keep(known, chunk);
    } else if (chunk->traps.empty()) {
        known.clear_chunks = 1;
    } else {
        known.clear_instructions = chunk->traps.front().retired - chunk->marks.front();
    }
    return chunk;
}

void RecordingReader::keep(Knowledge& known, std::shared_ptr<const RecordedChunk> chunk) {
    cached_bytes_ += bytes_in(*chunk) + (cached_uses_[chunk->table.get()]++ == 0 ? bytes_in(*chunk->table) : 0);
    known.cached = std::move(chunk);
    cached_.push_back(&known);
    for (; cached_bytes_ > most_cached_bytes; cached_.pop_front()) {
        const std::shared_ptr<const RecordedChunk> oldest = std::exchange(cached_.front()->cached, nullptr);
        cached_bytes_ -= bytes_in(*oldest);
        if (--cached_uses_[oldest->table.get()] == 0) {
            cached_uses_.erase(oldest->table.get());
            cached_bytes_ -= bytes_in(*oldest->table);
        }
    }
}

std::uint64_t RecordingReader::clear_until(std::size_t task, std::size_t number) {
    std::vector<Knowledge>& known = knowledge_of(task).chunks;
    std::size_t stop = number;
    while (stop < known.size() && known[stop].clear_chunks != 0) {
        stop += known[stop].clear_chunks;
    }
    // The next search from any chunk on the way takes one step.
    while (number < stop) {
        number += std::exchange(known[number].clear_chunks, stop - number);
    }
    return stop < known.size()
               ? directory_->indices[task].chunks[stop].first_instruction + known[stop].clear_instructions
               : tasks()[task].instructions;
}

}  // namespace tracefab
