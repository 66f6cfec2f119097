#include "machine/delivery/landmarks.hpp"

#include <algorithm>
#include <iterator>

namespace tracefab {

Landmarks::Marks& Landmarks::with_room(EncoderId encoder) {
    marks_.resize(std::max<std::size_t>(marks_.size(), raw(encoder) + 1));
    Marks& marks = marks_[raw(encoder)];
    constexpr std::size_t least_to_prune = 1024;
    if (marks.syncs.size() + marks.flushes.size() >= 2 * marks.kept + least_to_prune) {
        const auto is_past = [&](const auto& point) {
            return !ledger_.may_deliver(encoder, std::max<std::uint64_t>(point.offset, 1) - 1, point.offset + 1);
        };
        std::erase_if(marks.syncs, is_past);
        std::erase_if(marks.flushes, is_past);
        marks.kept = marks.syncs.size() + marks.flushes.size();
    }
    return marks;
}

void Landmarks::synced(EncoderId encoder, const SyncPoint& point) {
    with_room(encoder).syncs.push_back(point);
}

void Landmarks::flushed(EncoderId encoder, const FlushPoint& point) {
    std::deque<FlushPoint>& flushes = with_room(encoder).flushes;
    if (flushes.empty() || flushes.back().offset != point.offset) {
        flushes.push_back(point);
    }
}

const Landmarks::Marks& Landmarks::marks_of(EncoderId encoder) const {
    static const Marks none;
    return raw(encoder) < marks_.size() ? marks_[raw(encoder)] : none;
}

const SyncPoint* Landmarks::sync_from(EncoderId encoder, std::uint64_t offset) const {
    const Marks& marks = marks_of(encoder);
    const std::deque<SyncPoint>& syncs = marks.syncs;
    std::size_t& found = marks.last_found;
    if (found + 1 < syncs.size() && syncs[found].offset < offset && offset <= syncs[found + 1].offset) {
        ++found;
    } else if (found >= syncs.size() || syncs[found].offset < offset ||
               (found != 0 && syncs[found - 1].offset >= offset)) {
        found = std::ranges::lower_bound(syncs, offset, {}, &SyncPoint::offset) - syncs.begin();
    }
    return found != syncs.size() ? &syncs[found] : nullptr;
}

FlushPoint Landmarks::flush_until(EncoderId encoder, std::uint64_t offset) const {
    const std::deque<FlushPoint>& flushes = marks_of(encoder).flushes;
    const auto later = std::ranges::upper_bound(flushes, offset, {}, &FlushPoint::offset);
    return later != flushes.begin() ? *std::prev(later) : FlushPoint{};
}

}  // namespace tracefab
