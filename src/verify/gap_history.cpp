#include "verify/gap_history.hpp"

#include <algorithm>
#include <utility>

namespace tracefab {

void GapHistory::add(const GapCluster& gap) {
    join_or_append(gap);
    while (clusters_.size() > std::max(most, 2 * latest_.size())) {
        grain_ = std::max(grain_ * 2, nanoseconds(1));
        latest_.clear();
        for (const GapCluster& cluster : std::exchange(clusters_, {})) {
            join_or_append(cluster);
        }
    }
}

void GapHistory::join_or_append(const GapCluster& cluster) {
    const auto [latest, is_first] =
        latest_.try_emplace({cluster.session, cluster.cpu, cluster.cause.name}, clusters_.size());
    if (is_first || grain_ == Time{} ||
        cluster.start.count() / grain_.count() != clusters_[latest->second].start.count() / grain_.count()) {
        latest->second = clusters_.size();
        clusters_.push_back(cluster);
        return;
    }
    GapCluster& joined = clusters_[latest->second];
    joined.end = cluster.end;
    joined.instructions += cluster.instructions;
    joined.gaps += cluster.gaps;
}

}  // namespace tracefab
