#include "software/linux/perf/aux_ring.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

namespace tracefab::os {

BufferPart AuxRing::free_space() const {
    constexpr std::uint64_t endless = std::numeric_limits<std::int64_t>::max();
    // One byte always stays free.
    return {buffer_, head_, overwrites_ ? endless : buffer_.size - std::min(buffer_.size, head_ - tail_ + 1)};
}

bool AuxRing::add(const RingEntry& entry) {
    const std::uint64_t old_head = std::exchange(head_, entry.frames.end());
    unread_.push_back(entry);
    last_origin_ = entry.origin;
    forget_up_to(head_ - std::min(head_, buffer_.size));
    const std::uint64_t watermark = buffer_.size / 2;
    return !overwrites_ && head_ / watermark != old_head / watermark;
}

RingCopy AuxRing::snapshot(ToolParams::SnapshotCopy rule, std::uint64_t most) const {
    std::uint64_t size = head_ - tail_;
    if (rule == ToolParams::SnapshotCopy::Old && head_ >= buffer_.size) {
        size = buffer_.size;
    } else if (rule == ToolParams::SnapshotCopy::Modulo && size != 0) {
        size = (size - 1) % buffer_.size + 1;
    }
    return newest(std::min({size, most, buffer_.size}));
}

RingCopy AuxRing::newest(std::uint64_t size) const {
    RingCopy copy{.extent = {buffer_, head_ - size, size}, .origin = last_origin_};
    std::ranges::copy_if(unread_, std::back_inserter(copy.entries),
                         [&copy](const RingEntry& entry) { return entry.frames.end() > copy.extent.offset; });
    return copy;
}

void AuxRing::release(const RingCopy& copy) {
    tail_ = copy.extent.end();
    forget_up_to(tail_);
}

void AuxRing::forget_up_to(std::uint64_t offset) {
    while (!unread_.empty() && unread_.front().frames.end() <= offset) {
        unread_.pop_front();
    }
}

}  // namespace tracefab::os
