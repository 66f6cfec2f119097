#include "run/delivery_record.hpp"

#include <algorithm>
#include <utility>

#include "tracefab/formats/etm4_packets.hpp"

namespace tracefab {

void DeliveryRecord::delivered(BufferId buffer, const ByteRange& range) {
    Contents& contents = buffers_[buffer];
    std::uint64_t& stream_size = contents.stream_sizes[sources_.at(range.encoder).channel];
    std::vector<Piece>& pieces = contents.pieces[range.encoder];
    if (!pieces.empty() && pieces.back().end == range.offset &&
        pieces.back().place + (pieces.back().end - pieces.back().begin) == stream_size) {
        pieces.back().end = range.end();
    } else {
        pieces.push_back({range.offset, range.end(), stream_size});
    }
    stream_size += range.size;
}

void DeliveryRecord::add_periods(std::span<const Piece> run, const Source& source, bool follows_hole,
                                 std::vector<decode::ExpectedPeriod>& periods) {
    // An ETM's exception and its address are two packets, of which the second may be cut short.
    constexpr std::uint64_t unsure_bytes = 2 * std::uint64_t{etm4::longest_packet};
    const auto place_of = [run](std::uint64_t offset) {
        const Piece& piece = *std::prev(
            std::partition_point(run.begin(), run.end(), [offset](const Piece& each) { return each.begin <= offset; }));
        return piece.place + (offset - piece.begin);
    };
    const std::uint64_t run_end = run.back().end;
    auto sync = std::partition_point(source.syncs.begin(), source.syncs.end(),
                                     [run](const SyncPoint& point) { return point.offset < run.front().begin; });
    for (; sync != source.syncs.end() && sync->offset < run_end; ++sync) {
        const SyncPoint& next = *std::next(sync);
        const bool whole = next.offset + next.overlap <= run_end;
        const FlushPoint flush = last_flush_within(source.flushes, *sync, std::min(next.offset, run_end));
        const std::uint64_t end =
            whole ? next.offset : std::clamp(run_end - std::min(unsure_bytes, run_end), flush.offset, next.offset);
        // After a hole, a packet that was cut short may swallow the start of the next sync.
        if (!std::exchange(follows_hole, false)) {
            periods.push_back({place_of(sync->offset), place_of(end), sync->position, next.traced - sync->traced, whole,
                               flush.traced - sync->traced});
        }
    }
}

decode::ExpectedBuffer DeliveryRecord::expected_in(BufferId buffer) const {
    decode::ExpectedBuffer expected;
    const auto found = buffers_.find(buffer);
    if (found == buffers_.end()) {
        return expected;
    }
    for (const auto& [encoder, pieces] : found->second.pieces) {
        const Source& source = sources_.at(encoder);
        for (auto first = pieces.begin(); first != pieces.end();) {
            const auto last = std::adjacent_find(
                first, pieces.end(), [](const Piece& one, const Piece& next) { return one.end != next.begin; });
            const auto end = last != pieces.end() ? std::next(last) : last;
            add_periods({first, end}, source, first != pieces.begin(), expected[source.cpu]);
            first = end;
        }
    }
    return expected;
}

}  // namespace tracefab
