#include "workload/replay.hpp"

#include <algorithm>
#include <utility>

#include "files/recording/reader.hpp"

namespace tracefab {

Replay::Replay(const std::filesystem::path& path) : Replay(std::make_shared<RecordingReader>(path), 0, 0) {}

Replay::Replay(std::shared_ptr<RecordingReader> recording, std::size_t task, std::uint64_t retired)
    : recording_(std::move(recording)), task_index_(task), task_(recording_->tasks().at(task)) {
    if (recording_->chunk_count(task) != 0) {
        const std::uint64_t into_block = retired - seek(retired);
        if (into_block != 0 && position_ < chunk_->order.size()) {
            pop_instructions(static_cast<std::uint32_t>(into_block));
        }
    }
}

void Replay::load_chunk(std::size_t number) {
    chunk_.reset();  // So that the next can have its memory.
    chunk_ = recording_->share_chunk(task_index_, number);
    next_chunk_ = number + 1;
    position_ = 0;
}

std::uint64_t Replay::seek(std::uint64_t retired) {
    if (const std::size_t number = recording_->chunk_after(task_index_, retired); number >= next_chunk_) {
        load_chunk(number);
    }
    const RecordedChunk::Place place = chunk_->place_after(retired);
    position_ = place.position;
    return place.retired;
}

std::uint64_t Replay::clear_stretch_from(const EventRun& unread) const {
    // A run of blocks ends at a trap, or with its chunk.
    const std::uint64_t end = position_ < chunk_->order.size() ? chunk_->retired_before(position_)
                                                               : recording_->clear_until(task_index_, next_chunk_);
    return end - chunk_->retired_before(position_ - unread.size());
}

std::uint64_t Replay::skip_from(EventRun& unread, std::uint64_t most) {
    const std::uint64_t retired = chunk_->retired_before(position_ - std::exchange(unread, {}).size());
    return seek(retired + most) - retired;
}

EventRun Replay::refill() {
    while (chunk_ == nullptr || position_ == chunk_->order.size()) {
        if (next_chunk_ == recording_->chunk_count(task_index_)) {
            return {};
        }
        load_chunk(next_chunk_);
    }
    const auto trap = std::ranges::lower_bound(chunk_->traps, position_);
    std::size_t end = trap != chunk_->traps.end() ? *trap : chunk_->order.size();
    if (end == position_) {
        request_ = chunk_->requests[chunk_->order[end++] - chunk_->first_trap];
    }
    const std::size_t start = std::exchange(position_, end);
    return {chunk_->events.data(), std::span(chunk_->order).subspan(start, end - start)};
}

}  // namespace tracefab
