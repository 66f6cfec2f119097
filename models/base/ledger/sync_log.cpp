#include "tracefab/base/ledger/sync_log.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

void append_span(std::vector<TracedSpan>& spans, const TracedSpan& span) {
    if (!spans.empty() && spans.back().first + spans.back().count == span.first && spans.back().fate == span.fate &&
        spans.back().cause == span.cause) {
        spans.back().count += span.count;
    } else if (span.count != 0) {
        spans.push_back(span);
    }
}

/// Of points in order, the last that lies after `start` and no later than `end`; or else `start` itself.
FlushPoint last_flush_within(std::span<const FlushPoint> flushes, const SyncPoint& start, std::uint64_t end) {
    const auto later = std::ranges::upper_bound(flushes, end, {}, &FlushPoint::offset);
    return later != flushes.begin() && later[-1].offset > start.offset ? later[-1]
                                                                       : FlushPoint{start.offset, start.traced};
}

}  // namespace

void SyncLog::mark_flush(const FlushPoint& point) {
    if (!open_.empty() && (open_.back().flushes.empty() || open_.back().flushes.back().offset != point.offset)) {
        open_.back().flushes.push_back(point);
    }
}

void SyncLog::mark(const SyncPoint& point) {
    open_.push_back({.start = point, .readable_end = point.offset});
}

void SyncLog::settle(std::uint64_t begin, std::uint64_t end, Fate fate, BufferId buffer, Loss cause) {
    auto next = std::partition_point(open_.begin(), open_.end(),
                                     [begin](const Period& period) { return period.start.offset <= begin; });
    while (begin < end) {
        const std::uint64_t stop = next == open_.end() ? end : std::min(end, next->start.offset);
        if (next != open_.begin()) {
            Period& period = *std::prev(next);
            period.settled += stop - begin;
            period.delivered += fate == Fate::Lost ? 0 : stop - begin;
            if (fate == Fate::Delivered) {
                note_delivery(period, begin, stop, buffer);
            } else if (fate == Fate::Lost) {
                period.lost[raw(cause)] += static_cast<std::uint32_t>(stop - begin);
            }
        }
        begin = stop;
        next += next == open_.end() ? 0 : 1;
    }
    while (is_front_settled()) {
        fold(open_[0], open_[1], folded_);
        open_.pop_front();
    }
}

bool SyncLog::is_front_settled() const {
    const auto is_settled = [this](std::size_t index) {
        return index + 1 < open_.size() &&
               open_[index].settled == open_[index + 1].start.offset - open_[index].start.offset;
    };
    return is_settled(0) && (open_[1].readable_end >= open_[1].start.offset + open_[1].start.overlap || is_settled(1));
}

void SyncLog::note_delivery(Period& period, std::uint64_t begin, std::uint64_t end, BufferId buffer) {
    in_hole_ = buffer == last_buffer_ && (in_hole_ || begin != last_end_);
    last_buffer_ = buffer;
    last_end_ = end;
    if (begin == period.start.offset) {
        period.buffer = buffer;
        period.follows_hole = std::exchange(in_hole_, false);
    }
    if (period.readable_end == begin && period.buffer == buffer) {
        period.readable_end = end;
    }
}

TracedSpan SyncLog::missing_span(const Period& period, const Period& next, std::uint64_t decodable) {
    const SyncPoint& end = next.start;
    const bool lacks_only_overlap = period.readable_end == end.offset && !period.follows_hole;
    const Period& culprit = lacks_only_overlap ? next : period;
    TracedSpan span{period.start.position + decodable, end.traced - period.start.traced - decodable};
    if (culprit.settled != culprit.delivered) {
        span.fate = TracedSpan::Fate::Lost;
        span.cause =
            static_cast<Loss>(std::max_element(culprit.lost.begin(), culprit.lost.end()) - culprit.lost.begin());
    } else {
        const bool is_settled =
            lacks_only_overlap ? next.settled >= end.overlap : period.settled == end.offset - period.start.offset;
        span.fate = is_settled ? TracedSpan::Fate::Undecodable : TracedSpan::Fate::InFlight;
    }
    return span;
}

Decodability SyncLog::summary(std::uint64_t end, std::uint64_t traced) const {
    Decodability totals = folded_;
    for (std::size_t index = 0; index < open_.size(); ++index) {
        fold(open_[index], index + 1 < open_.size() ? open_[index + 1] : Period{.start = {end, traced}}, totals);
    }
    return totals;
}

void SyncLog::fold(const Period& period, const Period& next, Decodability& totals) {
    const SyncPoint& end = next.start;
    const std::uint64_t readable = period.readable_end - period.start.offset;
    const std::uint64_t instructions = end.traced - period.start.traced;
    const bool has_overlap =
        end.overlap == 0 || (next.readable_end >= end.offset + end.overlap && next.buffer == period.buffer);
    const bool whole = period.readable_end == end.offset && !period.follows_hole && has_overlap;
    const FlushPoint flush =
        last_flush_within(period.flushes, period.start, period.follows_hole ? 0 : period.readable_end);
    const std::uint64_t decodable = whole ? instructions : flush.traced - period.start.traced;
    append_span(totals.spans, {period.start.position, decodable});
    if (!whole) {
        append_span(totals.spans, missing_span(period, next, decodable));
    }
    totals.undecodable_bytes += period.delivered - readable;
    totals.delivered_instructions += decodable;
    totals.missing_instructions += instructions - decodable;
}

}  // namespace tracefab
