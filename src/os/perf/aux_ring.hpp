#pragma once

#include <cstdint>
#include <utility>

#include "os/trace_memory.hpp"

namespace tracefab::os {

/// perf's AUX ring. The kernel moves the head and the tool moves the tail; neither ever wraps.
class AuxRing {
public:
    explicit AuxRing(Buffer buffer = {}) : buffer_(std::move(buffer)) {}

    const Buffer& buffer() const { return buffer_; }
    /// Where the kernel may write. One byte always stays free.
    BufferPart free_space() const { return {buffer_, head_, buffer_.size - (head_ - tail_) - 1}; }
    std::uint64_t unread() const { return head_ - tail_; }

    /// Returns whether the head has passed a watermark, of which there is one every half ring.
    bool advance_head(std::uint64_t size) {
        const std::uint64_t step = buffer_.size / 2;
        head_ += size;
        return head_ / step != (head_ - size) / step;
    }
    void advance_tail(std::uint64_t size) { tail_ += size; }

private:
    Buffer buffer_;
    std::uint64_t head_ = 0;
    std::uint64_t tail_ = 0;
};

}  // namespace tracefab::os
