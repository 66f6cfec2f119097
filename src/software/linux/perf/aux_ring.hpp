#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "files/perf/records.hpp"
#include "machine/buffer.hpp"
#include "software/linux/coresight/paths.hpp"

namespace tracefab::os {

/// A harvest that lies in a ring.
struct RingEntry {
    BufferPart frames;
    perf::Origin origin;
    const Path* path = nullptr;
    std::size_t number = 0;  ///< Among the run's harvests.
};

/// What the tool saves of a ring in one go.
struct RingCopy {
    BufferPart extent;
    std::vector<RingEntry> entries;  ///< The harvests that end in it and were not saved before.
    perf::Origin origin;             ///< Of the ring's last harvest.
};

/// perf's AUX ring. The kernel moves the head and the tool moves the tail; neither ever wraps.
/// In snapshot mode the kernel `overwrites`: it takes no notice of the tail.
class AuxRing {
public:
    explicit AuxRing(Buffer buffer = {}, bool overwrites = false)
        : buffer_(std::move(buffer)), overwrites_(overwrites) {}

    const Buffer& buffer() const { return buffer_; }
    std::uint64_t head() const { return head_; }
    std::uint64_t tail() const { return tail_; }
    /// Where the kernel may write.
    BufferPart free_space() const;
    /// Moves the head past the harvest. Returns whether that wakes the tool.
    bool add(const RingEntry& entry);

    /// The same for bytes that no record speaks of.
    bool skip(std::uint64_t bytes, const perf::Origin& origin) { return move_head(head_ + bytes, origin); }
    /// The head at which the tool will next be woken.
    std::uint64_t wake_mark() const { return round_down(head_, watermark()) + watermark(); }

    /// What is new, as far as the ring still holds it.
    RingCopy unread() const { return newest(std::min(head_ - tail_, buffer_.size)); }
    RingCopy snapshot(ToolParams::SnapshotCopy rule, std::uint64_t most) const;
    /// Moves the tail past the copy.
    void release(const RingCopy& copy);

private:
    std::uint64_t watermark() const { return buffer_.size / 2; }
    bool move_head(std::uint64_t head, const perf::Origin& origin);
    RingCopy newest(std::uint64_t size) const;
    void forget_up_to(std::uint64_t offset);

    Buffer buffer_;
    bool overwrites_;
    std::uint64_t head_ = 0;
    std::uint64_t tail_ = 0;
    std::deque<RingEntry> unread_;
    perf::Origin last_origin_;
};

}  // namespace tracefab::os
