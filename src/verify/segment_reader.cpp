#include "verify/segment_reader.hpp"

#include <stdexcept>

namespace tracefab {
namespace {

Address address_in(const Routine& routine, std::uint64_t index) {
    for (const CpuEvent& event : routine) {
        if (const auto* block = std::get_if<Block>(&event)) {
            if (index < block->count) {
                return block->address_of(static_cast<std::uint32_t>(index));
            }
            index -= block->count;
        }
    }
    throw std::logic_error("a segment is longer than its routine");
}

}  // namespace

Address SegmentReader::address_of(const Segment& segment, std::uint64_t index) {
    const std::uint64_t retired = segment.retired_before(index);
    if (segment.routine != nullptr) {
        return address_in(*segment.routine, retired);
    }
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
    return block_.address_of(static_cast<std::uint32_t>(offset - block_offset_));
}

}  // namespace tracefab
