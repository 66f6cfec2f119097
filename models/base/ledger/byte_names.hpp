// A trace byte is named by the encoder that made it and its offset in that encoder's output.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "tracefab/formats/row_queue.hpp"

namespace tracefab {

enum class EncoderId : std::uint16_t {};

/// Stands for bytes that the ledger does not follow: triggers, and those of a source that is not attached to it.
inline constexpr EncoderId no_encoder{0};

/// The names of consecutive bytes.
struct ByteRange {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;
    EncoderId encoder = no_encoder;
    std::uint16_t unused = 0;  ///< A gap here would have GCC copy a range in overlapping pieces, which is slow.

    std::uint64_t end() const { return offset + size; }
    ByteRange part(std::uint32_t from, std::uint32_t count) const { return {offset + from, count, encoder}; }
    bool is_continued_by(const ByteRange& next) const {
        return encoder == next.encoder && (encoder == no_encoder || end() == next.offset);
    }
    bool operator==(const ByteRange&) const = default;
};

/// Whether a range can grow by the next.
inline bool can_merge(const ByteRange& range, const ByteRange& next) {
    constexpr std::uint32_t largest_merged = 1U << 30U;
    return range.is_continued_by(next) && range.size < largest_merged;
}

/// A member at a time, since the gap at the end of a range makes a whole copy slow.
inline void assign(ByteRange& to, const ByteRange& from) {
    to.offset = from.offset;
    to.size = from.size;
    to.encoder = from.encoder;
}

/// Appends to a sequence of ranges, merging with the last where they join.
inline void append_range(std::vector<ByteRange>& ranges, const ByteRange& range) {
    if (!ranges.empty() && can_merge(ranges.back(), range)) {
        ranges.back().size += range.size;
    } else if (range.size != 0) {
        assign(ranges.emplace_back(), range);
    }
}

/// Calls `visit` with the names of `count` bytes of a sequence, after skipping `skip`.
template <class Visit>
void visit_part(std::span<const ByteRange> ranges, std::uint64_t skip, std::uint64_t count, Visit&& visit) {
    for (auto range = ranges.begin(); range != ranges.end() && count != 0; ++range) {
        const auto skipped = static_cast<std::uint32_t>(std::min<std::uint64_t>(skip, range->size));
        const auto taken = static_cast<std::uint32_t>(std::min<std::uint64_t>(count, range->size - skipped));
        if (taken != 0) {
            visit(range->part(skipped, taken));
        }
        skip -= skipped;
        count -= taken;
    }
}

/// The names of the data bytes in consecutive frames.
struct FrameNames {
    std::vector<std::uint8_t> payloads;  ///< Data bytes in each frame.
    std::vector<ByteRange> ranges;

    void clear() {
        payloads.clear();
        ranges.clear();
    }
};

/// The names of the bytes in a FIFO, in order.
class NameQueue {
public:
    void push(const ByteRange& range) {
        if (!ranges_.empty() && can_merge(ranges_.back(), range)) {
            ranges_.back().size += range.size;
        } else if (range.size != 0) {
            ByteRange* const place = ranges_.room(1);
            assign(*place, range);
            ranges_.extend_to(place + 1);
        }
    }
    void push_all(const FrameNames& names) {
        for (const ByteRange& range : names.ranges) {
            push(range);
        }
    }

    /// Removes the names of the oldest `count` bytes and passes them to `visit`.
    template <class Visit>
    void pop(std::uint32_t count, Visit&& visit) {
        while (count != 0) {
            ByteRange& oldest = ranges_.front();
            const ByteRange taken = oldest.part(0, std::min(count, oldest.size));
            oldest.offset += taken.size;
            oldest.size -= taken.size;
            ranges_.pop(oldest.size == 0 ? 1 : 0);
            count -= taken.size;
            visit(taken);
        }
    }
    /// Moves the names of one frame's data to the end of `names`.
    void pop_frame(std::uint8_t payload, FrameNames& names) {
        names.payloads.push_back(payload);
        pop(payload, [&names](const ByteRange& range) { append_range(names.ranges, range); });
    }

    std::span<const ByteRange> ranges() const { return {ranges_.begin(), ranges_.end()}; }
    void clear() { ranges_.clear(); }

private:
    RowQueue<ByteRange> ranges_;
};

/// Anything that can hold trace bytes. The ledger's audit asks each for what it holds.
class Holder {
public:
    virtual ~Holder() = default;
    virtual void list_held(std::vector<ByteRange>& held) const = 0;
};

}  // namespace tracefab
