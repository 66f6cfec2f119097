#pragma once

#include <map>
#include <span>
#include <vector>

#include "decode/verify_periods.hpp"
#include "tracefab/base/ledger.hpp"

namespace tracefab {

/// Which bytes each buffer was given, and so what a decoder must find in it.
class DeliveryRecord final : public DeliveryWitness {
public:
    void synced(EncoderId encoder, const SyncPoint& point) override { sources_.at(encoder).syncs.push_back(point); }
    void flushed(EncoderId encoder, const FlushPoint& point) override { sources_.at(encoder).flushes.push_back(point); }
    void delivered(BufferId buffer, const ByteRange& range) override;

    /// Encoders with the same `channel` reach a decoder as one stream of bytes.
    void add_encoder(EncoderId encoder, CpuId cpu, std::size_t channel) { sources_[encoder] = {cpu, channel}; }
    /// Call it for each encoder once the run is over.
    void end_stream(EncoderId encoder, const SyncPoint& end) { synced(encoder, end); }
    decode::ExpectedBuffer expected_in(BufferId buffer) const;

private:
    struct Source {
        CpuId cpu{};
        std::size_t channel = 0;
        std::vector<SyncPoint> syncs;
        std::vector<FlushPoint> flushes;
    };
    /// Bytes that follow each other both in an encoder's output and in a buffer's stream.
    struct Piece {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
        std::uint64_t place = 0;  ///< Of the first, in the stream.
    };
    struct Contents {
        std::map<EncoderId, std::vector<Piece>> pieces;
        std::map<std::size_t, std::uint64_t> stream_sizes;  ///< By channel.
    };

    /// `run` holds consecutive bytes of the source.
    static void add_periods(std::span<const Piece> run, const Source& source, bool follows_hole,
                            std::vector<decode::ExpectedPeriod>& periods);

    std::map<EncoderId, Source> sources_;
    std::map<BufferId, Contents> buffers_;
};

}  // namespace tracefab
