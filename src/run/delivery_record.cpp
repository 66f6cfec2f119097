#include "run/delivery_record.hpp"

#include <algorithm>
#include <utility>

#include "tracefab/formats/etm4_packets.hpp"

namespace tracefab {

void DeliveryRecord::delivered(BufferId buffer, const ByteRange& range) {
    std::vector<Run>& runs = runs_[buffer][range.encoder];
    if (!runs.empty() && runs.back().end == range.offset) {
        runs.back().end = range.end();
    } else {
        runs.push_back({range.offset, range.end()});
    }
}

void DeliveryRecord::end_stream(EncoderId encoder, CpuId cpu, const SyncPoint& end) {
    syncs_[encoder].push_back(end);
    cpus_[encoder] = cpu;
}

decode::ExpectedBuffer DeliveryRecord::expected_in(BufferId buffer) const {
    // An exception and its address are two packets, of which the second may be cut short.
    constexpr std::uint64_t unsure_bytes = 2 * std::uint64_t{etm4::longest_packet};
    decode::ExpectedBuffer expected;
    const auto found = runs_.find(buffer);
    if (found == runs_.end()) {
        return expected;
    }
    for (const auto& [encoder, runs] : found->second) {
        const std::vector<SyncPoint>& syncs = syncs_.at(encoder);
        std::vector<decode::ExpectedPeriod>& periods = expected[cpus_.at(encoder)];
        std::uint64_t bytes_before = 0;
        for (const Run& run : runs) {
            auto sync = std::partition_point(syncs.begin(), syncs.end(),
                                             [&run](const SyncPoint& point) { return point.offset < run.begin; });
            // After a hole, a packet that was cut short may swallow the start of the next sync.
            for (bool is_sure = bytes_before == 0; sync != syncs.end() && sync->offset < run.end; ++sync) {
                const SyncPoint& next = *std::next(sync);
                const bool whole = next.offset <= run.end;
                const std::uint64_t end =
                    whole ? next.offset : run.end - std::min(unsure_bytes, run.end - sync->offset);
                if (std::exchange(is_sure, true)) {
                    periods.push_back({bytes_before + sync->offset - run.begin, bytes_before + end - run.begin,
                                       sync->position, next.traced - sync->traced, whole});
                }
            }
            bytes_before += run.end - run.begin;
        }
    }
    return expected;
}

}  // namespace tracefab
