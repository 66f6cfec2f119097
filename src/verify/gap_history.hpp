// When trace was missing, over a whole run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "tracefab/base/ledger/loss.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// One gap, or several neighbours with one session, CPU and cause.
struct GapCluster {
    std::size_t session = 0;
    CpuId cpu{};
    LossInfo cause;
    Time start;
    Time end;
    std::uint64_t instructions = 0;
    std::uint64_t gaps = 1;
};

/// It stays small however many gaps there are, by joining neighbours once there are too many.
class GapHistory {
public:
    static constexpr std::size_t most = 20'000;

    /// Those of one session and CPU must come in order of time.
    void add(const GapCluster& gap);

    const std::vector<GapCluster>& clusters() const { return clusters_; }

private:
    void join_or_append(const GapCluster& cluster);

    std::vector<GapCluster> clusters_;
    std::map<std::tuple<std::size_t, CpuId, std::string_view>, std::size_t> latest_;
    Time grain_;  ///< Gaps that begin in the same multiple of this are joined.
};

}  // namespace tracefab
