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

    /// What is new, as far as the ring still holds it.
    RingCopy unread() const { return newest(std::min(head_ - tail_, buffer_.size)); }
    RingCopy snapshot(ToolParams::SnapshotCopy rule, std::uint64_t most) const;
    /// Moves the tail past the copy.
    void release(const RingCopy& copy);

private:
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
