#include "verify/segment_reader.hpp"

#include <algorithm>
#include <stdexcept>

namespace tracefab {
namespace {

Block rest_of(Block block, std::uint64_t index) {
    if (index != 0) {
        block.split_front(static_cast<std::uint32_t>(index));
    }
    return block;
}

Block block_in(const Routine& routine, std::uint64_t index) {
    for (const CpuEvent& event : routine) {
        if (const auto* block = std::get_if<Block>(&event)) {
            if (index < block->count) {
                return rest_of(*block, index);
            }
            index -= block->count;
        }
    }
    throw std::logic_error("a segment is longer than its routine");
}

}  // namespace

Block SegmentReader::block_from(const Segment& segment, std::uint64_t index) {
    const std::uint64_t retired = segment.retired_before(index);
    Block block =
        segment.routine != nullptr ? block_in(*segment.routine, retired) : recorded_block_from(segment, retired);
    block.count = static_cast<std::uint32_t>(std::min<std::uint64_t>(block.count, segment.count - index));
    // The tracer may have hidden some of them.
    if (const std::uint32_t last = block.count - 1; segment.retired_before(index + last) != retired + last) {
        block.count = 1;
    }
    return block;
}

Block SegmentReader::recorded_block_from(const Segment& segment, std::uint64_t retired) {
    constexpr std::uint64_t worth_a_seek = 1'000'000;
    const std::uint64_t length = recording_->tasks()[segment.task_number].instructions;
    const std::uint64_t offset = segment.goes_round ? retired % length : segment.task_offset + retired;
    if (!replay_ || task_number_ != segment.task_number || offset < block_offset_ ||
        offset - block_offset_ > worth_a_seek) {
        replay_ = std::make_unique<Replay>(recording_, segment.task_number, offset);
        task_number_ = segment.task_number;
        block_ = {};
        block_offset_ = offset;
    }
    for (; offset - block_offset_ >= block_.count; replay_->pop()) {
        const CpuEvent* event = replay_->peek();
        if (event == nullptr) {
            throw std::logic_error("a segment is longer than its task");
        }
        if (const auto* block = std::get_if<Block>(event)) {
            block_offset_ += block_.count;
            block_ = *block;
        }
    }
    return rest_of(block_, offset - block_offset_);
}

}  // namespace tracefab
