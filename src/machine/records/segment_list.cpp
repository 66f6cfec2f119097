#include "machine/records/segment_list.hpp"

#include <algorithm>

namespace tracefab {

void SegmentList::add(const Segment& segment, bool follows_on) {
    if (entries_.empty()) {
        entries_.push_back({segment});
    } else if (!follows_on || !entries_.back().segment.join(segment)) {
        const std::uint64_t traced_end = entries_.back().traced_end;
        if (entries_.size() % SpilledList<Entry>::page_length == 0) {
            page_ends_.push_back(traced_end);
        }
        entries_.push_back({segment, traced_end});
    }
    if (Entry& last = entries_.back(); last.segment.coverage == Coverage::Traced) {
        last.traced_end = std::max(last.traced_end, last.segment.position + last.segment.count);
    }
}

std::optional<Segment> SegmentList::traced_at(std::uint64_t position) const {
    const std::span<const Entry> page =
        entries_.page(std::ranges::upper_bound(page_ends_, position) - page_ends_.begin());
    const auto entry = std::ranges::upper_bound(page, position, {}, &Entry::traced_end);
    return entry != page.end() && entry->segment.position <= position ? std::optional(entry->segment) : std::nullopt;
}

}  // namespace tracefab
