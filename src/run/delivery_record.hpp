#pragma once

#include <map>
#include <vector>

#include "decode/verify_periods.hpp"
#include "tracefab/base/ledger.hpp"

namespace tracefab {

/// Which bytes each buffer was given, and so what a decoder must find in it.
class DeliveryRecord final : public DeliveryWitness {
public:
    void synced(EncoderId encoder, const SyncPoint& point) override { syncs_[encoder].push_back(point); }
    void delivered(BufferId buffer, const ByteRange& range) override;

    /// Call it for each encoder once the run is over.
    void end_stream(EncoderId encoder, CpuId cpu, const SyncPoint& end);
    decode::ExpectedBuffer expected_in(BufferId buffer) const;

private:
    struct Run {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
    };

    std::map<EncoderId, std::vector<SyncPoint>> syncs_;
    std::map<EncoderId, CpuId> cpus_;
    std::map<BufferId, std::map<EncoderId, std::vector<Run>>> runs_;
};

}  // namespace tracefab
