#include "workload/replay.hpp"

#include <algorithm>
#include <utility>

#include "files/recording_reader.hpp"

namespace tracefab {

Replay::Replay(const std::filesystem::path& path) : Replay(std::make_shared<RecordingReader>(path), 0, 0) {}

Replay::Replay(std::shared_ptr<RecordingReader> recording, std::size_t task, std::uint64_t retired)
    : recording_(std::move(recording)),
      task_index_(task),
      task_(recording_->tasks().at(task)),
      next_chunk_(recording_->chunk_after(task, retired)) {
    if (load_next_chunk()) {
        skip_to(retired);
    }
}

bool Replay::was_cut() const {
    return recording_->was_cut();
}

bool Replay::load_next_chunk() {
    if (next_chunk_ == recording_->chunk_count(task_index_)) {
        return false;
    }
    recording_->read_chunk(task_index_, next_chunk_++, chunk_);
    position_ = 0;
    return true;
}

void Replay::skip_to(std::uint64_t retired) {
    for (std::uint64_t left = retired - chunk_.first_instruction; left > 0 && position_ < chunk_.order.size();
         ++position_) {
        if (const auto* block = std::get_if<Block>(&chunk_.events[chunk_.order[position_]])) {
            if (left < block->count) {
                skipped_in_block_ = static_cast<std::uint32_t>(left);
                return;
            }
            left -= block->count;
        }
    }
}

std::span<CpuEvent> Replay::refill() {
    while (position_ == chunk_.order.size()) {
        if (!load_next_chunk()) {
            return {};
        }
    }
    const std::span ids = std::span(chunk_.order).subspan(position_);
    const CpuEvent* const distinct = chunk_.events.data();
    const std::size_t first_trap = chunk_.first_trap;
    const std::size_t most = std::min(ids.size(), batch_size);
    std::size_t count = 0;
    for (; count < most && ids[count] < first_trap; ++count) {
        events_[count] = distinct[ids[count]];
    }
    // A trap is a batch of its own, so that its request lasts until the next trap is the event at hand.
    if (count == 0) {
        events_[count++] = distinct[ids.front()];
        request_ = chunk_.requests[ids.front() - first_trap];
    }
    if (skipped_in_block_ != 0) {
        std::get<Block>(events_.front()).split_front(std::exchange(skipped_in_block_, 0));
    }
    position_ += count;
    return {events_.data(), count};
}

}  // namespace tracefab
