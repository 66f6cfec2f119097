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
    unread_.push_back(entry);
    return move_head(entry.frames.end(), entry.origin);
}

bool AuxRing::move_head(std::uint64_t head, const perf::Origin& origin) {
    const bool wakes = !overwrites_ && head >= wake_mark();
    head_ = head;
    last_origin_ = origin;
    forget_up_to(head_ - std::min(head_, buffer_.size));
    return wakes;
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
