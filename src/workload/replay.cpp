#include "workload/replay.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "files/recording/reader.hpp"

namespace tracefab {

Replay::Replay(const std::filesystem::path& path) : Replay(std::make_shared<RecordingReader>(path), 0, 0) {}

Replay::Replay(std::shared_ptr<RecordingReader> recording, std::size_t task, std::uint64_t retired)
    : recording_(std::move(recording)), task_index_(task), task_(recording_->tasks().at(task)) {
    if (recording_->chunk_count(task) != 0) {
        const std::uint64_t into_block = retired - seek(retired);
        if (into_block != 0 && position_ < chunk_->order.size()) {
            const std::uint32_t count = std::get<Block>(*peek()).count;
            pop_instructions(static_cast<std::uint32_t>(into_block),
                             static_cast<EventRun::Cycles>(at_hand().work_of(0) * into_block / count));
        }
    }
}

void Replay::load_chunk(std::size_t number) {
    chunk_ = recording_->share_chunk(task_index_, number);
    next_chunk_ = number + 1;
    position_ = 0;
    next_trap_ = 0;
}

std::uint64_t Replay::seek(std::uint64_t retired) {
    if (const std::size_t number = recording_->chunk_after(task_index_, retired); number >= next_chunk_) {
        load_chunk(number);
    }
    const std::span traps = std::span(chunk_->traps).subspan(next_trap_);
    next_trap_ += std::ranges::lower_bound(traps, retired, {}, &RecordedTrap::retired) - traps.begin();
    auto [position, before] = chunk_->place_after(retired);
    position_ = position;
    run_length_ = shortest_run;
    passed_blocks_ = 0;
    if (position < chunk_->order.size()) {
        const PathTable& table = *chunk_->table;
        const std::span blocks = table.blocks_of(chunk_->order[position]);
        while (before + table.block(blocks[passed_blocks_]).count <= retired) {
            before += table.block(blocks[passed_blocks_++]).count;
        }
    }
    return before;
}

std::uint64_t Replay::retired_before(const EventRun& unread) const {
    for (; counted_ != unread.order.data(); ++counted_) {
        retired_before_counted_ += chunk_->table->block(*counted_).count;
    }
    return retired_before_counted_;
}

std::uint64_t Replay::clear_stretch_from(const EventRun& unread) const {
    if (recording_->has_times()) {
        return EventSource::clear_stretch_from(unread);  // The index does not say where timed blocks begin.
    }
    const std::uint64_t end = next_trap_ < chunk_->traps.size() ? chunk_->traps[next_trap_].retired
                                                                : recording_->clear_until(task_index_, next_chunk_);
    return end - retired_before(unread);
}

std::uint64_t Replay::skip_from(EventRun& unread, std::uint64_t most) {
    if (recording_->has_times()) {
        return EventSource::skip_from(unread, most);
    }
    const std::uint64_t retired = retired_before(std::exchange(unread, {}));
    return seek(retired + most) - retired;
}

EventRun Replay::refill() {
    while (chunk_ == nullptr || (position_ == chunk_->order.size() && next_trap_ == chunk_->traps.size())) {
        if (next_chunk_ == recording_->chunk_count(task_index_)) {
            return {};
        }
        load_chunk(next_chunk_);
    }
    if (const std::size_t end = chunk_->position_of_trap(next_trap_); position_ < end) {
        return chunk_->times.empty() ? next_blocks(end) : next_blocks_with_times(end);
    }
    const RecordedTrap& recorded = chunk_->traps[next_trap_++];
    trap_ = recorded.trap;
    request_ = recorded.request;
    return EventRun::from_start_of({&trap_, 1});
}

EventRun Replay::next_blocks(std::size_t end) {
    const PathTable& table = *chunk_->table;
    retired_before_counted_ = chunk_->retired_before(position_);
    const bool paths_are_blocks = table.paths.size() == table.blocks.size();
    const std::size_t start = position_;
    const std::span<const EventRun::Number> blocks =
        paths_are_blocks ? std::span(chunk_->order).subspan(start, std::min(end - start, run_length_)) : spell_out(end);
    position_ += paths_are_blocks ? blocks.size() : 0;
    counted_ = blocks.data();
    run_length_ = std::min(run_length_ * 2, longest_run);
    return {table.blocks.data(), blocks.subspan(std::exchange(passed_blocks_, 0))};
}

EventRun Replay::next_blocks_with_times(std::size_t end) {
    const std::span times = std::span(chunk_->times).subspan(position_, std::min(end - position_, longest_run));
    const auto is_timed = [](EventRun::Cycles cycles) { return cycles != RecordedChunk::untimed; };
    const bool are_timed = is_timed(times.front());
    const auto count = static_cast<std::size_t>(std::ranges::find(times, !are_timed, is_timed) - times.begin());
    const std::size_t start = std::exchange(position_, position_ + count);
    return {chunk_->table->blocks.data(), std::span(chunk_->order).subspan(start, count),
            are_timed ? times.data() : nullptr};
}

std::span<const EventRun::Number> Replay::spell_out(std::size_t end) {
    run_.resize(std::max(run_.size(), run_length_ + PathTable::longest_path));
    // These are copies, because the compiler must take it that memcpy changes any member.
    const std::span order = std::span(chunk_->order).first(end);
    const std::span paths(chunk_->table->paths);
    const std::span numbers(chunk_->table->block_numbers);
    const std::span run = std::span(run_).first(run_length_);
    std::size_t position = position_;
    std::size_t size = 0;
    for (; position < order.size() && size < run.size(); ++position) {
        const PathTable::Path path = paths[order[position]];
        // With many tasks, their tables do not stay in the host's cache.
        if (constexpr std::size_t ahead = 24; run.size() == longest_run && position + 2 * ahead < order.size()) {
            __builtin_prefetch(&paths[order[position + 2 * ahead]]);
            const EventRun::Number* const soon = &numbers[paths[order[position + ahead]].first];
            __builtin_prefetch(soon);
            __builtin_prefetch(soon + PathTable::longest_path - 1);
        }
        // A copy of fixed size has no branch to mispredict.
        std::memcpy(&run[size], &numbers[path.first], PathTable::longest_path * sizeof(EventRun::Number));
        size += path.size;
    }
    position_ = position;
    return std::span(run_).first(size);
}

}  // namespace tracefab
