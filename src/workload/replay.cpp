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
        skipped_in_block_ = position_ < chunk_->order.size() ? static_cast<std::uint32_t>(into_block) : 0;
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

std::uint64_t Replay::clear_stretch_beyond() const {
    const auto trap = std::lower_bound(chunk_->traps.begin(), chunk_->traps.end(), position_);
    const std::uint64_t end =
        trap != chunk_->traps.end() ? chunk_->retired_before(*trap) : recording_->clear_until(task_index_, next_chunk_);
    return end - chunk_->retired_before(position_);
}

std::uint64_t Replay::skip_beyond(std::uint64_t most) {
    const std::uint64_t retired = chunk_->retired_before(position_);
    return seek(retired + most) - retired;
}

std::span<CpuEvent> Replay::refill() {
    while (chunk_ == nullptr || position_ == chunk_->order.size()) {
        if (next_chunk_ == recording_->chunk_count(task_index_)) {
            return {};
        }
        load_chunk(next_chunk_);
    }
    const std::span ids = std::span(chunk_->order).subspan(position_);
    const CpuEvent* const distinct = chunk_->events.data();
    const std::size_t first_trap = chunk_->first_trap;
    const std::size_t most = std::min(ids.size(), batch_size);
    std::size_t count = 0;
    for (; count < most && ids[count] < first_trap; ++count) {
        events_[count] = distinct[ids[count]];
    }
    // A trap is a batch of its own, so that its request lasts until the next trap is the event at hand.
    if (count == 0) {
        events_[count++] = distinct[ids.front()];
        request_ = chunk_->requests[ids.front() - first_trap];
    }
    if (skipped_in_block_ != 0) {
        std::get<Block>(events_.front()).split_front(std::exchange(skipped_in_block_, 0));
    }
    position_ += count;
    return {events_.data(), count};
}

}  // namespace tracefab
